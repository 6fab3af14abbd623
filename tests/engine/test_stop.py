from pathlib import Path

import psutil

from runs.models import Sandbox
from tests.support.processes import living, runner_of
from tests.support.scripts import DONE, WRITE_NOTES, Gate, apply_patch, bash
from tests.support.team import eventually

STUBBORN = """
setsid sleep 601 > /dev/null 2>&1 &
nohup sh -c 'trap "" TERM HUP; sleep 602' > /dev/null 2>&1 &
echo late > late.txt; sleep 603
"""


def sleeping(runner):
    try:
        return [child for child in runner.children(recursive=True) if child.name() == "sleep"]
    except psutil.NoSuchProcess:
        return []


def test_stop_ends_every_process_within_a_second_and_keeps_the_patch(team, tmp_path):
    run = team.start(WRITE_NOTES, bash(STUBBORN), DONE).wait_for("tool_call", 2)
    runner = runner_of(team, run)
    folder = Path(runner.cwd())
    eventually(lambda: len(sleeping(runner)) == 3)
    agents = [process for child in sleeping(runner) for process in (child, *child.parents())]
    agents = [process for process in agents if runner in process.parents()]

    run.stop()
    eventually(lambda: not living(agents), seconds=1)

    assert (run.wait().status, run.error) == ("cancelled", None)
    clone = apply_patch(team.repo, run.patch(), tmp_path)
    assert (clone / "NOTES.md").read_text() == "Hello\n"
    assert (clone / "late.txt").read_text() == "late\n"
    assert (team.repo.pushes, team.repo.pulls) == ([], [])
    assert living([runner]) == []
    assert not folder.exists()
    assert not Sandbox.objects.filter(pk=folder.name).exists()


def test_stop_during_preparation_starts_no_agent(team):
    gate = Gate()
    team.github.inject("GET", f"/repos/{team.repo.full_name}$", action=gate)
    run = team.start(DONE)
    gate.wait()

    run.stop()
    gate.open()

    assert run.wait().status == "cancelled"
    assert run.script.requests == []


def test_stop_does_not_wait_for_a_slow_clone(team):
    gate = Gate()
    team.github.inject("POST", f"{team.repo.name}.git/git-upload-pack", action=gate)
    run = team.start(DONE).wait_for("progress")

    assert run.stop().wait().status == "cancelled"
    gate.open()


def test_stop_during_the_push_opens_no_pull_request(team):
    gate = Gate()
    team.github.inject("POST", f"{team.repo.name}.git/git-receive-pack", action=gate)
    run = team.start(WRITE_NOTES, DONE)
    gate.wait()

    run.stop()
    gate.open()

    assert run.wait().status == "cancelled"
    assert team.repo.pulls == []
    assert run.outputs["branch"] in team.repo.branches(), "what did go out is reported"


def test_stop_after_the_end_changes_nothing(team):
    run = team.run(DONE)
    events = run.events()

    assert run.stop().refresh().status == "succeeded"
    assert run.events() == events
