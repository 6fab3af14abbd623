"""Ten times the events, the runs and the diff, each against its smaller self on one install.

Memory is the highest sample above the level before the work, Pi left out. It is taken once, before
freed memory can hide growth, and apart from the time, which sampling slows. SCALE sets the sizes.
"""

import os
import time
from functools import partial

from benchmarks.harness import finish, install, interleave, judge, until_idle
from benchmarks.load import mb_beyond_pi, sampling
from benchmarks.sessions import open_browser
from pullsmith_demo.model import call, calls
from tests.support.scripts import DONE, WRITE_NOTES, bash

SCALE, TIMES = float(os.environ.get("SCALE", 1)), 10
NOISE_MB = 5  # an idle install varies by this much, so a smaller rise says nothing


def trace_events(team, browser, count):
    """In one turn, because Pi sends the whole conversation again with each further one."""
    reads = [call("read", path="app.py", limit=number + 1) for number in range(count // 2)]
    run = finish(team.start(calls(*reads), DONE))
    assert len(run.events()) >= count
    browser.get(f"/w/{team.slug}{run.path}").raise_for_status()


def work_at_once(team, browser, count):
    for run in [team.start(WRITE_NOTES, DONE) for _ in range(count)]:
        finish(run)
    browser.get(f"/w/{team.slug}/runs").raise_for_status()


def change_files(team, browser, count):
    """Of 200 lines each."""
    write = f'for n in $(seq {count}); do seq -f "total_$n = add(%g, {count})" 200 > m$n.py; done'
    run = finish(team.start(bash(write), DONE))
    assert run.outputs["prUrl"]
    assert run.patch().count(b"diff --git") == count
    browser.get(f"/w/{team.slug}{run.path}/changes").raise_for_status()


WORK = {
    "events": (trace_events, 1000),
    "runs": (work_at_once, 3),
    "changed files": (change_files, 400),
}


def megabytes_of(work, team):
    until_idle()
    before = mb_beyond_pi(team.server)
    with sampling(lambda: mb_beyond_pi(team.server), pause=0.2) as samples:
        work()
    return max(max(samples) - before, NOISE_MB)


def seconds_of(work):
    began = time.monotonic()
    work()
    return {"seconds": time.monotonic() - began}


def compare(verdicts, name, work, size):
    """With no spare sandbox, because that would be a larger help to the smaller size."""
    env = {"PULLSMITH_SPARE_SANDBOXES": "0", "PULLSMITH_RUNS_PER_HOST": str(size * TIMES)}
    with install(**env) as (team, _), open_browser(team.server) as browser:
        work(team, browser, 2)  # fills the caches
        small, large = (partial(work, team, browser, count) for count in (size, size * TIMES))
        fewer_mb, more_mb = megabytes_of(small, team), megabytes_of(large, team)
        got = interleave(small=partial(seconds_of, small), large=partial(seconds_of, large))
    what = f"for {size * TIMES:,} {name} and for {size:,}"
    verdicts.ratio(
        f"Seconds {what}", got["large"]["seconds"], got["small"]["seconds"], at_most=TIMES
    )
    verdicts.ratio(f"MB {what}", more_mb, fewer_mb, at_most=TIMES)


def measure(verdicts):
    for name, (work, size) in WORK.items():
        compare(verdicts, name, work, max(round(size * SCALE), 1))


if __name__ == "__main__":
    judge(measure)
