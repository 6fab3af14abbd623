"""A real install against the stand-ins, and the sampling that every benchmark shares."""

import operator
import os
import shutil
import statistics
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime

import psutil

from pullsmith_demo.github import GitHub
from pullsmith_demo.model import ScriptedModel
from tests.support.server import Server, scratch_dir
from tests.support.team import Team

SAMPLES = int(os.environ.get("SAMPLES", 9))
MOST_STOLEN = 0.03


@contextmanager
def install(**env):
    """Yield a team on a new install, and a folder for the benchmark's own files."""
    with ExitStack() as stack:
        scratch = scratch_dir()
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        model = stack.enter_context(ScriptedModel())
        (scratch / "github").mkdir()
        github = stack.enter_context(GitHub(scratch / "github"))
        env = {"PULLSMITH_GITHUB_URL": github.url, "PULLSMITH_ALLOW_HOSTS": model.host} | env
        server = stack.enter_context(Server(scratch / "data", env))
        print(f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB")
        yield stack.enter_context(Team.bootstrapped(server, model, github)), scratch


def finish(run):
    """Wait on the event stream, because polling would compete with what is being measured."""
    headers = {"Accept": "text/event-stream"}
    run.team.api.get(f"{run.path}/events", headers=headers, timeout=600)
    assert run.refresh().status == "succeeded", run
    return run


def time_of(event):
    return datetime.fromisoformat(event["at"]).timestamp()


def until_idle():
    give_up = time.monotonic() + 15
    while psutil.cpu_percent(0.25) > 15 and time.monotonic() < give_up:
        pass


def interleave(**measures):
    """The median of each figure of each measure, after one round that only warms caches."""
    samples = {name: [] for name in measures}
    for _ in range(SAMPLES + 1):
        for name, measure in measures.items():
            until_idle()
            samples[name].append(measure())
    return {
        name: {key: statistics.median(row[key] for row in rows[1:]) for key in rows[0]}
        for name, rows in samples.items()
    }


def memory_mb(processes):
    """Proportional set size, which counts a page that processes share only once."""
    return sum(process.memory_full_info().pss for process in processes) / 2**20


def cpu_seconds(server):
    """Of web, workers, runners, sandboxes and PostgreSQL, with their children that have ended."""
    total = 0
    for process in server.processes():
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


class Verdicts:
    """Prints each figure beside its target."""

    def __init__(self):
        self.all_met = True

    def ratio(self, what, ours, baseline, *, at_most):
        self.figure(f"{what}: {ours:.3f} against {baseline:.3f}, ratio", ours / baseline, at_most)

    def figure(self, what, value, at_most):
        self.all_met &= value <= at_most
        print(f"{what} {value:.2f} (target {at_most}: {'met' if value <= at_most else 'MISSED'})")


def judge(*measures):
    verdicts = Verdicts()
    for measure in measures:
        with minding_the_neighbours():
            measure(verdicts)
    sys.exit(not verdicts.all_met)


@contextmanager
def minding_the_neighbours():
    """A virtual machine that waits for its host's processors shows several times the latency."""
    before = psutil.cpu_times()
    yield
    spent = type(before)(*map(operator.sub, psutil.cpu_times(), before))
    share = spent.steal / (spent.user + spent.nice + spent.system)
    if share > MOST_STOLEN:
        print(f"Other virtual machines took {share:.0%} of the processor time. Measure again.")
