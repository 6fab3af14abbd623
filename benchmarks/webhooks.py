"""A burst of GitHub deliveries: how soon each is acknowledged, and that each is handled once."""

import json
import os
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.harness import install, judge
from pullsmith_demo.github.webhooks import describe
from tests.support.team import eventually
from tests.triggers.signing import SECRET, signed

DELIVERIES = int(os.environ.get("DELIVERIES", 1000))
AT_ONCE = 50
REDELIVERED = 10  # one in this many is sent twice
CAP = 5  # runs, so that the rest are judged in full but start no agent


def add_trigger(team):
    team.repo.grant(team.github.add_user("alice"))
    team.add_credential("webhook", "github", SECRET)
    settings = {"modelCredential": team.script().credential}
    block = team.post("/blocks", {"name": "Fix", "settings": settings})
    fields = {"kind": "github", "repo": team.repo.full_name, "pollSeconds": 0, "hourlyCap": CAP}
    return team.post("/triggers", {"name": "Burst", "blockId": block["id"], **fields})


def mention(repo, issue):
    payload = describe("issue_comment", "created", issue, issue.add_comment("alice", "@pullsmith"))
    body = json.dumps(payload | {"repository": {"full_name": repo.full_name}}).encode()
    headers = {"X-GitHub-Event": "issue_comment", "X-GitHub-Delivery": str(uuid.uuid4())}
    return body, headers | signed(body)


def send_all(url, deliveries):
    """(status, seconds) of each. Like GitHub, it opens a connection for every delivery."""
    limits = httpx.Limits(max_keepalive_connections=0)
    with httpx.Client(trust_env=False, verify=False, timeout=60, limits=limits) as client:

        def send(delivery):
            start = time.monotonic()
            reply = client.post(url, content=delivery[0], headers=delivery[1])
            return reply.status_code, time.monotonic() - start

        with ThreadPoolExecutor(AT_ONCE) as senders:
            return list(senders.map(send, deliveries))


def everything(team, path):
    items, cursor = [], ""
    while cursor is not None:
        page = team.api.get(path, params={"cursor": cursor, "limit": 200}).json()
        items, cursor = items + page["items"], page["next"]
    return items


def is_handled(team, log):
    time.sleep(1)
    return not team.api.get(log, params={"state": "pending", "limit": 1}).json()["items"]


def measure(verdicts):
    with install() as (team, _):
        path = f"/triggers/{add_trigger(team)['id']}/log"
        events = [mention(team.repo, team.repo.open_issue()) for _ in range(DELIVERIES)]
        burst = [e for n, e in enumerate(events) for _ in range(1 if n % REDELIVERED else 2)]
        start = time.monotonic()
        statuses, seconds = zip(
            *send_all(f"{team.server.url}/hooks/github/{team.slug}", burst), strict=True
        )
        print(f"{len(burst)} deliveries of {DELIVERIES} events in {time.monotonic() - start:.1f} s")
        print(f"Median seconds to acknowledge: {statistics.median(seconds):.3f}")
        verdicts.figure("Most seconds to acknowledge", max(seconds), 5)
        verdicts.figure("Not acknowledged", len(burst) - statuses.count(202), 0)
        eventually(lambda: is_handled(team, path), 900)
        print(f"All were decided after {time.monotonic() - start:.1f} s")
        log = everything(team, path)
        distinct = len({entry["url"] for entry in log})
        verdicts.figure("Lost", DELIVERIES - distinct, 0)
        verdicts.figure("Doubled", len(log) - distinct, 0)
        verdicts.figure("Failed", sum(entry["state"] == "failed" for entry in log), 0)
        verdicts.figure(
            "Runs more or fewer than the cap", abs(len(everything(team, "/runs")) - CAP), 0
        )


if __name__ == "__main__":
    judge(measure)
