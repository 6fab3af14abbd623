"""Rounds that must not be pushed, and rounds that lead nowhere. The runs of a test overlap."""

import json

import pytest

from pullsmith_demo.github import CI, ReviewBot
from pullsmith_demo.model import fail
from runs.failures import Failure
from runs.modes.babysit.guards import read_decisions
from tests.modes.babysit.scenes import FIX, babysit, counters, new_pull, replies, work
from tests.support.scripts import DONE, after, bash
from tests.support.team import FILES

WITH_WORKFLOW = FILES | {".github/workflows/ci.yml": "on: push\n"}


def pull_with_a_finding(team):
    pull = new_pull(team, WITH_WORKFLOW)
    ReviewBot(pull.repo, ["A defect."])
    return pull


def assert_nothing_left_the_host(pull, run, reason):
    assert (run.wait().status, counters(run)) == ("partial", (reason, 1, 0, 0)), run
    assert (pull.repo.pushes, replies(pull.threads[0])) == ([], [])
    assert (run.outputs["prUrl"], run.outputs["branch"]) == (pull.html_url, "topic")


def test_a_round_that_breaks_a_rule_is_refused_and_its_patch_is_kept(team):
    commit = "git commit -qam Fix"
    cases = [
        ("refused_content", "git mv .github/workflows/ci.yml ci.yml", "changes .github/workflows"),
        ("refused_content", f"echo {team.github_token} >> app.py", "own keys"),
        ("bounds_exceeded", "touch file{1..51}", "51 files"),
        ("bounds_exceeded", "head -c 200001 /dev/zero > zeros.bin", "1 files"),
        ("agent_failure", f"git checkout -q --detach; {FIX}", "left the branch"),
        ("agent_failure", f"{FIX}; {commit}; {FIX}; {commit}", "several commits"),
        ("agent_failure", f"{FIX}; rm /workspace/decisions.json", "missing"),
    ]
    pulls = [pull_with_a_finding(team) for _ in cases]
    runs = [babysit(team, p, work(case[1]), DONE) for p, case in zip(pulls, cases, strict=True)]

    for (reason, _, cause), pull, run in zip(cases, pulls, runs, strict=True):
        assert_nothing_left_the_host(pull, run, reason)
        assert cause in run.error["message"]
        assert run.patch()


def test_what_happens_during_a_round_keeps_it_from_being_pushed(team):
    moved, merged, locked, failed, spent, unverified = [pull_with_a_finding(team) for _ in range(6)]

    def merge():
        merged.close(merged=True)
        merged.repo.delete_branch("topic")

    cases = [
        ("head_moved", moved, after(lambda: moved.repo.commit("topic", {"theirs": "x"})), {}),
        ("closed_or_merged", merged, after(merge), {}),
        ("push_rejected", locked, after(lambda: locked.repo.protect("topic")), {}),
        ("agent_failure", failed, fail(401, "Bad key."), {}),
        ("budget_exhausted", spent, DONE, {"maxSteps": 1}),
        ("agent_failure", unverified, DONE, {"verifyCommand": "false", "maxReflections": 0}),
    ]
    runs = [babysit(team, pull, work(), last, **settings) for _, pull, last, settings in cases]

    for (reason, pull, *_), run in zip(cases, runs, strict=True):
        assert_nothing_left_the_host(pull, run, reason)
        assert b"+fixed" in run.patch()


def test_rounds_that_lead_nowhere_come_to_an_end(team):
    red, still_red, growing = [new_pull(team) for _ in range(3)]
    for pull in (red, still_red, growing):
        CI(pull.repo, then="FAILURE")
        pull.repo.checks.run(pull.head_sha, "tests", "FAILURE")
    no_bot = {"reviewSignal": "none", "reviewerMentions": ""}
    touch_thirty = [work("touch a{1..30}"), DONE, work("touch b{1..30}"), DONE]
    runs = [
        babysit(team, red, then=DONE, **no_bot),
        babysit(team, still_red, bash(FIX), DONE, maxRounds=1, **no_bot),
        babysit(team, growing, *touch_thirty, **no_bot),
        babysit(team, pull_with_a_finding(team), *[work("true", threads=[]), DONE] * 2),
    ]

    assert [counters(run.wait()) for run in runs] == [
        ("stuck_checks", 2, 0, 0),
        ("rounds_exhausted", 1, 1, 0),
        ("bounds_exceeded", 2, 1, 0),
        ("stuck_threads", 2, 0, 0),
    ], runs


def decisions(*changes):
    entry = {"threadId": "T1", "classification": "fixed", "reply": "Done."}
    return json.dumps({"threads": [entry | change for change in changes]})


@pytest.mark.parametrize(
    "text",
    [
        *("", "not json", "[]", "null", '{"threads": [], "more": 1}'),
        pytest.param("[" * 60_000, id="deep"),
        pytest.param(decisions({}) + " " * 64_000, id="large"),
        decisions({}, {}),
        decisions({"threadId": "T2"}),
        decisions({"classification": "wontfix"}),
        *(decisions({"reply": reply}) for reply in (" ", "\0", "\ud800", None)),
    ],
)
def test_one_wrong_entry_refuses_the_decision_file(text):
    with pytest.raises(Failure, match=r"decisions\.json"):
        read_decisions(text, ["T1"])


def test_a_round_about_checks_alone_may_give_only_a_summary():
    assert read_decisions('\ufeff{"summary": "Pin the seed"}', []).summary == "Pin the seed"
