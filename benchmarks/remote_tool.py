"""A tool call in Local Dev, against the same command on an SSH connection that is already open."""

import asyncio
import statistics
import time

import asyncssh

from benchmarks.harness import finish, install, interleave, judge
from pullsmith_demo.model import call, say
from tests.support.sshd import Sshd

CALLS = 20  # of each tool in a run; they differ, or the run would be stopped as a loop


def tool_calls(number):
    yield call("write", path=f"{number}.txt", content="Hello\n")
    yield call("read", path=f"{number}.txt")
    yield call("bash", command=f"ls {number}.txt")


def with_pullsmith(team, account):
    """As Pi timed them: from its call of the tool to having the result."""
    replies = [reply for number in range(CALLS) for reply in tool_calls(number)]
    results = finish(team.start(*replies, say("Done."), **account.settings())).data_of(
        "tool_result"
    )
    assert not any(result["isError"] for result in results)
    return medians((result["name"], result["durationMs"]) for result in results)


async def without(account):
    login = {"username": account.name, "password": account.password, "client_keys": None}
    options = {"known_hosts": None, "config": None, "agent_path": None}
    async with asyncssh.connect("127.0.0.1", account.sshd.port, **login, **options) as connection:
        times = []
        for path in (account.repo / f"{number}.txt" for number in range(CALLS)):
            times.append(("write", await timed(connection.run(f"cat > {path}", input="Hello\n"))))
            times.append(("read", await timed(connection.run(f"cat {path}"))))
            times.append(("bash", await timed(connection.run(f"ls {path}"))))
    return medians(times)


async def timed(command):
    start = time.perf_counter()
    assert (await command).returncode == 0
    return (time.perf_counter() - start) * 1000


def medians(times):
    by_tool = {}
    for tool, milliseconds in times:
        by_tool.setdefault(tool, []).append(milliseconds)
    return {tool: statistics.median(samples) for tool, samples in by_tool.items()}


def measure(verdicts):
    env = {"PULLSMITH_ALLOW_HOSTS": "127.0.0.1", "PULLSMITH_SANDBOX": "none"}
    with Sshd() as sshd, install(**env) as (team, _):
        account = sshd.add_account()
        got = interleave(
            ours=lambda: with_pullsmith(team, account), plain=lambda: asyncio.run(without(account))
        )
    for tool, ours in got["ours"].items():
        plain = got["plain"][tool]
        verdicts.figure(f"{tool}: {ours:.1f} ms against {plain:.1f}, added", ours - plain, 20)


if __name__ == "__main__":
    judge(measure)
