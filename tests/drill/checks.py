"""What must hold after the drill. Each check yields a sentence for everything that is wrong."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from runs.gateway.event_shapes import SHAPES
from tests.drill.faults import KillRunner
from tests.drill.git_user import EDIT
from tests.drill.patience import insist
from tests.support.team import ACTIVE, eventually

_SWEEP_SECONDS = 90


def inspect(drill, patience=_SWEEP_SECONDS):
    """{promise: its breaches}. The sweep gets `patience` seconds to clear up."""
    for run in drill.runs:
        run.data = insist(lambda run=run: run.team.api.get(run.path)).json()
    return {
        promise: _lasting(check, drill, patience if check in (sandboxes, processes) else 0)
        for promise, check in CHECKS.items()
    }


def left_after_stopping(drill):
    """Stop the hosts. Now not even a spare sandbox may remain."""
    for host in drill.fleet.hosts:
        host.stop()
    with suppress(AssertionError):
        eventually(lambda: not drill.fleet.processes(), 30)
    folders = [folder for host in drill.fleet.hosts for folder in _sandbox_folders(host)]
    return [f"{one} outlasted its host." for one in (*drill.fleet.processes(), *folders)]


def endings(drill):
    known = {run.id for run in drill.runs}
    for run_id, status in drill.fleet.sql("SELECT id::text, status FROM runs_run"):
        if status in ACTIVE:
            yield f"Run {run_id} is still {status}."
        if run_id not in known:
            yield f"Run {run_id} was started twice."


def outcomes(drill):
    for fault in drill.faults:
        for run in fault.errand.runs:
            is_excused = run.id in drill.victims and (run.error or {}).get("code") == "runner_lost"
            if run.status != fault.ending and not is_excused:
                yield f"{fault.errand}, with {type(fault).__name__}: {run.id} is {run}."


def writes(drill):
    for errand in drill.errands:
        sent, due = errand.sent(), errand.due(sum(run.status == "succeeded" for run in errand.runs))
        for what in sent:
            if sent[what] != due[what]:
                yield f"{errand} got {sent[what]} {what} in place of {due[what]}."


def traces(drill):
    query = "SELECT run_id::text, sum(acknowledged) FROM runs_attempt GROUP BY run_id"
    acknowledged = dict(drill.fleet.sql(query))
    for follower in (follower for errand in drill.errands for follower in errand.followers):
        run, events = follower.followed, follower.followed.events()
        if [event["seq"] for event in events] != list(range(1, len(events) + 1)):
            yield f"The numbers of run {run.id}'s events have a gap."
        if events[: len(follower.events)] != follower.events:
            yield f"The trace of run {run.id} is not what was streamed."
        # A retry that names its pause is the gateway's own event.
        kept = sum(one["type"] in SHAPES and "seconds" not in one["data"] for one in events)
        if kept != acknowledged.get(run.id, 0):
            yield f"Run {run.id} has {kept} of its runner's {acknowledged.get(run.id)} events."


def snapshots(drill):
    for errand in drill.errands:
        for run in errand.runs:
            if announced := run.data_of("work"):
                reply, files = run.team.api.get(f"{run.path}/patch"), announced[-1]["changedFiles"]
                if not reply.is_success or _files_in(reply.content) != files:
                    yield f"The last snapshot of run {run.id}, with {files}, does not download."


def edits(drill):
    """A power cut also hits runs at other points, which may lose their last seconds."""
    for fault in drill.faults:
        errand, inherited = fault.errand, set()
        for run in errand.runs:
            patch, made = run.team.api.get(f"{run.path}/patch"), errand.made.get(run.id, set())
            kept = _added_lines(patch.text) if patch.is_success else {}
            due = {name: [EDIT] for name in made | inherited}
            was_aimed_at = isinstance(fault, KillRunner) and fault.has_struck and made
            may_lag = run.id in drill.victims and not was_aimed_at
            if kept != due and not may_lag:
                yield f"Run {run.id} keeps {kept} in place of {due}."
            inherited = set() if run.status == "succeeded" else set(kept)


def sandboxes(drill):
    folders = [folder for host in drill.fleet.hosts for folder in _sandbox_folders(host)]
    rows = dict(drill.fleet.sql("SELECT id::text, is_spare FROM runs_sandbox"))
    for name in sorted({*rows, *(folder.name for folder in folders)}):
        if not rows.get(name):
            yield f"Sandbox {name} is left."
    for (run_id,) in drill.fleet.sql("SELECT run_id FROM runs_slot"):
        yield f"Run {run_id} still holds the room for a sandbox."


def processes(drill):
    for host in drill.fleet.hosts:
        living, rightful = host.processes(), _rightful_processes(drill, host)
        for process in set(living) - rightful:
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    yield f"Process {process.pid} is left: {' '.join(process.cmdline())[:200]}"


def conversations(drill):
    for (key,) in drill.fleet.sql("SELECT key FROM runs_conversation"):
        yield f"Conversation {key} is still busy."


CHECKS = {
    "every run has ended": endings,
    "only runs that lost their runner have failed": outcomes,
    "each write reached GitHub once": writes,
    "no acknowledged event is missing": traces,
    "every last snapshot downloads": snapshots,
    "each patch holds exactly the edits that were made": edits,
    "no sandbox is left": sandboxes,
    "no process is left": processes,
    "no conversation is busy": conversations,
}


def _lasting(check, drill, seconds):
    give_up = time.monotonic() + seconds
    while (breaches := list(check(drill))) and time.monotonic() < give_up:
        time.sleep(0.5)
    return breaches


def _added_lines(patch):
    """{path: the lines that the patch adds to it}"""
    sections = (section.splitlines() for section in patch.split("\n+++ b/")[1:])
    return {path: [line[1:] for line in rest if line.startswith("+")] for path, *rest in sections}


def _files_in(patch):
    command = ["git", "apply", "--numstat"]
    listing = subprocess.run(command, input=patch, capture_output=True, cwd="/").stdout.decode()
    return [line.split("\t")[2] for line in listing.splitlines()]


def _sandbox_folders(host):
    """Without those that are renamed already, and only wait to be deleted."""
    return [one for one in host.data_dir.glob("sandboxes/*") if not one.name.startswith("trash-")]


def _rightful_processes(drill, host):
    """Its supervisors, their web process and workers, and its spare sandboxes."""
    spares = {
        name for (name,) in drill.fleet.sql("SELECT id::text FROM runs_sandbox WHERE is_spare")
    }
    rightful = set()
    for supervisor in (psutil.Process(one.pid) for one in host.supervisors.values()):
        rightful |= {supervisor, *filter(_has_role, supervisor.children(recursive=True))}
    for process in host.processes():
        with suppress(psutil.Error):
            if Path(process.cwd()).name in spares:
                rightful |= {process, *process.children(recursive=True)}
    return rightful


def _has_role(process):
    with suppress(psutil.Error):
        return "PULLSMITH_ROLE" in process.environ()
    return False
