"""Pull requests to babysit, and what the scripted agent does in a round."""

import json
import re
import shlex

from tests.support.scripts import bash
from tests.support.team import FILES, eventually

FIX = "echo fixed >> app.py"


def open_pull(repo, branch="topic", **options):
    repo.commit(branch, {"app.py": "print('topic')\n"})
    return repo.open_pull(branch, **options)


def new_pull(team, files=FILES, **options):
    return open_pull(team.add_repo(files), **options)


def babysit(team, pull, *replies, **settings):
    # So that the share of GitHub's budget does not slow the polling down.
    team.github.quota(team.login, "graphql").limit = 10**6
    defaults = {"mode": "babysit", "repo": pull.repo.full_name, "pullNumber": pull.number}
    return team.start(*replies, **defaults | {"reviewerMentions": "@reviewer"} | settings)


def until_watching(run):
    eventually(lambda: (run.refresh().status, run.phase) == ("waiting", "watch"))
    return run


def work(command=FIX, classification="fixed", reply="Fixed it.", **more):
    """One call that runs `command` and gives the same decision on every thread in the prompt."""

    def act(request):
        ids = re.findall(r'"threadId": "(\w+)"', request.messages[0][1])
        threads = [
            {"threadId": id_, "classification": classification, "reply": reply} for id_ in ids
        ]
        decisions = shlex.quote(json.dumps({"threads": threads} | more))
        return bash(f"echo {decisions} > /workspace/decisions.json; {command}")

    return act


def said(post):
    return re.sub(r"\s*<!--.*-->\Z", "", post.body)


def mentions(pull):
    return [said(comment) for comment in pull.comments]


def replies(thread):
    return [said(comment) for comment in thread.comments[1:]]


def counters(run):
    names = ("stopReason", "rounds", "commitsPushed", "threadsResolved")
    return tuple(run.outputs[name] for name in names)
