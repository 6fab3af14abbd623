"""From a runner's clock to a browser's socket, with 20 working runs and 10 followers of each.

Each socket has its own session and gets HTML, as the run page does. RUNS changes the size.
"""

import asyncio
import json
import os
import random
import threading
import time

from websockets.asyncio.client import connect

from benchmarks.harness import install, judge, time_of, until_idle
from benchmarks.load import PATIENCE_SECONDS, held_by, percentile
from benchmarks.sessions import sign_in
from pullsmith_demo.model import call, say

RUNS, FOLLOWERS, TURNS = int(os.environ.get("RUNS", 20)), 10, 6
THINKING_SECONDS, WORDS_A_SECOND = (1, 5), 40
SENTENCE = (
    "The cart adds up its lines before it applies the discount, so I will read the module "
    "that holds the totals and see who calls it."
)
FROM_THE_RUNNER = ("text", "message", "tool_call", "tool_result")


def turn(number, chance):
    """The agent thinks, streams a sentence and calls a tool. Every third call changes a file."""
    timing = {"delay": chance.uniform(*THINKING_SECONDS), "pace": 1 / WORDS_A_SECOND}
    reading = call("read", path="app.py", limit=number + 1)
    writing = call("bash", command=f"echo {number} >> notes.txt")
    return (writing if number % 3 == 2 else reading).but(text=SENTENCE, **timing)


def start_working(team, chance, barrier):
    """One turn comes before the measuring: twenty agents do not really begin in the same second."""
    warm_up, first, *rest = (turn(number, chance) for number in range(TURNS + 1))
    return team.start(warm_up, held_by(barrier, first), *rest, held_by(barrier, say("Done.")))


async def open_socket(run, headers):
    url = f"ws://127.0.0.1:{run.team.server.port}/ws{run.path}"
    return await connect(url, additional_headers=headers, proxy=None)


async def receive(socket):
    return [(time.time(), frame) async for frame in socket]


async def watch(followed, sessions, barrier):
    """What each socket received and when, and the times at which the work began and ended."""
    sockets = [await open_socket(*pair) for pair in zip(followed, sessions, strict=True)]
    receiving = asyncio.gather(*map(receive, sockets))
    await asyncio.to_thread(until_idle)
    span = [await meet(barrier), await meet(barrier)]
    return await receiving, span


async def meet(barrier):
    await asyncio.to_thread(barrier.wait, PATIENCE_SECONDS)
    return time.time()


def delays_ms(received, began, ended):
    events = ((at, json.loads(frame)) for frames in received for at, frame in frames)
    stamped = ((at, time_of(event)) for at, event in events if event["type"] in FROM_THE_RUNNER)
    return [(at - sent) * 1000 for at, sent in stamped if began < sent < ended]


def count_incomplete(followed, received):
    expected = {run: [event["seq"] for event in run.events()] for run in set(followed)}
    numbers = ([json.loads(frame)["seq"] for _, frame in frames] for frames in received)
    return sum(got != expected[run] for run, got in zip(followed, numbers, strict=True))


def measure(verdicts):
    with install(PULLSMITH_RUNS_PER_HOST=str(RUNS)) as (team, _):
        sessions = sign_in(team.server, RUNS * FOLLOWERS)
        chance, barrier = random.Random(0), threading.Barrier(RUNS + 1)
        runs = [start_working(team, chance, barrier) for _ in range(RUNS)]
        for run in runs:
            run.script.wait_for(2, PATIENCE_SECONDS)
        followed = runs * FOLLOWERS
        received, span = asyncio.run(watch(followed, sessions, barrier))
        assert {run.refresh().status for run in runs} == {"succeeded"}, runs
        delays = delays_ms(received, *span)
        median = percentile(delays, 50)
        print(f"{len(followed)} sockets on {RUNS} runs, median {median:.0f} ms")
        verdicts.figure("Ms from runner to browser, 99th percentile:", percentile(delays, 99), 100)
        verdicts.figure(
            "Sockets with a lost or doubled event:", count_incomplete(followed, received), 0
        )


if __name__ == "__main__":
    judge(measure)
