"""Fifty runs at once, with a model that takes two seconds a call, while someone uses the dashboard.

RUNS changes the size.
"""

import os
import threading
import time
from contextlib import suppress
from itertools import cycle

from benchmarks.create_pr import FIVE_TOOL_CALLS
from benchmarks.harness import finish, install, judge, until_idle
from benchmarks.load import held_by, mb_beyond_pi, percentile, sampling
from benchmarks.sessions import open_browser

RUNS, MODEL_SECONDS = int(os.environ.get("RUNS", 50)), 2
USABLE_MS = 1000  # about as long as a person can wait and keep their train of thought


def start(team, barrier):
    """The last reply waits for the other runs, so that all are surely alive together."""
    *work, last = (reply.but(delay=MODEL_SECONDS) for reply in FIVE_TOOL_CALLS)
    return team.start(*work, held_by(barrier, last))


def browse(browser, team):
    """Returns a function that opens the next page, and says how many milliseconds it took."""
    home = f"/w/{team.slug}"
    paths = cycle([home, f"{home}/runs", f"{home}{team.runs[0].path}"])
    return lambda: browser.get(next(paths)).raise_for_status().elapsed.total_seconds() * 1000


def run_crowd(team, browser):
    """The memory while all are alive, and the time that each page took from start to end."""
    memory = []
    barrier = threading.Barrier(RUNS, action=lambda: memory.append(mb_beyond_pi(team.server)))
    start(team, barrier)
    with sampling(browse(browser, team), pause=0.5) as pages_ms:
        for _ in range(RUNS - 1):
            start(team, barrier)
        for run in team.runs:
            with suppress(AssertionError):  # failures are counted below
                finish(run)
    assert memory, f"They were never all alive together: {team.runs}"
    return memory[0], pages_ms


def measure(verdicts):
    with (
        install(PULLSMITH_RUNS_PER_HOST=str(RUNS)) as (team, _),
        open_browser(team.server) as browser,
    ):
        until_idle()
        idle_mb, began = mb_beyond_pi(team.server), time.monotonic()
        busy_mb, pages_ms = run_crowd(team, browser)
        print(
            f"{RUNS} runs in {time.monotonic() - began:.0f} s. {len(pages_ms)} pages: "
            f"median {percentile(pages_ms, 50):.0f} ms, slowest {max(pages_ms):.0f} ms"
        )
        failed = [run for run in team.runs if not has_pull_request(run)]
        verdicts.figure(f"Runs without a pull request{failed or ''}:", len(failed), 0)
        verdicts.figure("MB for each run, beyond Pi:", (busy_mb - idle_mb) / RUNS, 40)
        verdicts.figure("Ms for a page, 95th percentile:", percentile(pages_ms, 95), USABLE_MS)


def has_pull_request(run):
    return run.refresh().status == "succeeded" and run.outputs["prUrl"]


if __name__ == "__main__":
    judge(measure)
