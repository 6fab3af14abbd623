"""What 1,000 pull requests cost while they wait on one token, and how soon a change is seen.

A full cycle of looks takes nearly half an hour, so polling is measured with GitHub's budget, and
thereby the rate of looks, multiplied by SPEEDUP. SPEEDUP=1 measures it in real time.
"""

import itertools
import os
import statistics
import time
from collections import defaultdict
from typing import NamedTuple

from benchmarks.harness import SAMPLES, cpu_seconds, install, judge
from pullsmith_demo.github import Webhook
from tests.modes.babysit.scenes import open_pull
from tests.support.processes import runners
from tests.support.team import FILES, eventually

RUNS = int(os.environ.get("RUNS", 1000))
SPEEDUP = int(os.environ.get("SPEEDUP", 10))
HOURLY_POINTS = 5 * RUNS  # GitHub's 5,000 at full size
PULLS_PER_REPO = 25
IDLE_SECONDS = 30
SECRET = "the-secret-of-the-benchmark"


class Polling(NamedTuple):
    seconds: float
    cpu_seconds: float
    looks: int
    points: int
    gaps: list  # between two looks at one pull request, in seconds at the true pace


def start_runs(team):
    repos = [team.add_repo(FILES) for _ in range(RUNS // PULLS_PER_REPO)]
    pulls = [open_pull(repo, f"topic-{n}") for repo in repos for n in range(PULLS_PER_REPO)]
    team.script()
    for pull in pulls:
        subject = {"repo": pull.repo.full_name, "pullNumber": pull.number}
        team.post("/runs", {"mode": "babysit", "reviewerMentions": "@reviewer"} | subject)
    return pulls


def looks(team, since):
    """The times at which each pull request was read."""
    times = defaultdict(list)
    for request in list(team.github.requests):
        if request.at >= since and request.path.endswith("/graphql"):
            variables = request.body["variables"]
            times[variables["name"], variables["number"]].append(request.at)
    return times


def until_each_is_read(team, times=1):
    start = time.time()
    while sum(len(each) >= times for each in looks(team, start).values()) < RUNS:
        assert time.time() - start < 7200, "Some runs have stopped looking."
        time.sleep(1)


def idle_cores(server):
    start, used = time.time(), cpu_seconds(server)
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds(server) - used) / (time.time() - start)


def measure_polling(team, quota):
    quota.used, quota.reset = 0, int(time.time()) + 86_400
    start, used = time.time(), cpu_seconds(team.server)
    until_each_is_read(team, times=2)
    times = looks(team, start).values()
    return Polling(
        seconds=time.time() - start,
        cpu_seconds=cpu_seconds(team.server) - used,
        looks=sum(map(len, times)),
        points=quota.used,
        gaps=[(b - a) * SPEEDUP for each in times for a, b in itertools.pairwise(each)],
    )


def webhook_delay(team, pull):
    hook = Webhook(pull.repo, f"{team.server.url}/hooks/github/{team.slug}", SECRET)
    start = time.time()
    hook.deliver("pull_request_review", {"pull_request": {"number": pull.number}})
    return eventually(lambda: looks(team, start)[pull.repo.name, pull.number])[0] - start


def measure(verdicts):
    with install(PULLSMITH_BABYSIT_POLL_SECONDS=str(max(30 // SPEEDUP, 1))) as (team, _):
        team.add_credential("webhook", "github", SECRET)
        quota = team.github.quota(team.login, "graphql")
        quota.limit = HOURLY_POINTS * SPEEDUP
        pulls = start_runs(team)
        until_each_is_read(team)
        polling = measure_polling(team, quota)

        # On the true budget they all fall asleep for long, which shows what mere waiting costs.
        quota.limit, quota.used = HOURLY_POINTS, 0
        until_each_is_read(team)
        idle = idle_cores(team.server)
        held = len(runners(team.server)) + len(list(team.server.data_dir.glob("sandboxes/*")))
        delays = [webhook_delay(team, pull) for pull in pulls[:SAMPLES]]

    per_second = RUNS / statistics.mean(polling.gaps)
    cpu_per_look = max(polling.cpu_seconds - idle * polling.seconds, 0) / polling.looks
    share = polling.points / polling.looks * per_second * 3600 / HOURLY_POINTS
    minutes = max(polling.gaps) / 60
    print(f"{RUNS} runs: {idle:.3f} cores between looks, {cpu_per_look * 1000:.0f} ms for a look")
    verdicts.figure("Sandboxes and runners held:", held, at_most=0)
    verdicts.figure("Cores in use:", idle + cpu_per_look * per_second, at_most=0.1)
    verdicts.figure("Share of the token's hourly budget:", share, at_most=0.5)
    verdicts.figure("Most minutes between two looks at a pull request:", minutes, at_most=30)
    verdicts.figure("Most seconds from a webhook to the read:", max(delays), at_most=1)


if __name__ == "__main__":
    judge(measure)
