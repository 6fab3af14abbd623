"""Rare ways for a run to end. Each is named, says its cause, and keeps the work so far."""

import errno

import pytest

from pullsmith_demo.model import say
from runs.actions.start import start_run
from runs.engine import steps
from runs.gateway import intake
from runs.models import Attempt
from runs.modes import create_pr
from runs.modes.base import Step
from tests.modes.reviewing import review
from tests.support.scripts import WRITE_NOTES
from tests.workspaces.samples import TASK, add_github_token, add_key


@pytest.fixture
def queued(owner):
    add_key(owner), add_github_token(owner)
    return start_run(owner, TASK)


def test_an_answer_that_the_output_limit_cut_off_is_no_answer(team):
    run = team.run(WRITE_NOTES, then=say("word " * 100).but(output_tokens=200_000))

    assert (run.status, run.error["code"]) == ("failed", "output_limit"), run
    assert b"+Hello" in run.patch()
    assert team.repo.pushes == []


def test_a_pull_request_that_shares_no_history_with_its_base_is_not_reviewed(team):
    team.repo.commit("topic", {"app.py": "print('bye')\n"})
    team.repo.open_pull("topic")
    team.repo.bare.commit("refs/heads/main", None, {"other.py": "x = 1\n"}, "Start again")

    run = review(team)

    assert (run.status, run.error["code"], run.script.requests) == ("failed", "no_merge_base", [])


def test_a_trace_that_outgrows_its_limit_ends_the_run(queued):
    attempt = Attempt.objects.create(run=queued, job={}, stored_bytes=256 * 1024**2)
    event = {"number": 1, "type": "text", "at": 0, "data": {"message": 1, "text": "More."}}

    intake.take_events(attempt, {"events": [event]})

    queued.refresh_from_db()
    assert (queued.ending.status, queued.ending.error.code) == ("exhausted", "trace_limit")
    assert not queued.events.filter(type="text").exists()


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (
            OSError(errno.ENOSPC, "No space left on device"),
            "host_error",
            "The worker's machine refused: No space left on device.",
        ),
        (KeyError("a detail"), "internal_error", "KeyError; see the server's log."),
    ],
)
def test_a_step_that_breaks_ends_its_run_and_is_named(queued, monkeypatch, error, code, message):
    def breaking(run):
        raise error

    monkeypatch.setitem(
        create_pr.MODE.steps, "prepare", Step("Breaking", breaking, is_delivering=False)
    )

    steps.advance(str(queued.pk))

    queued.refresh_from_db()
    assert queued.status == "failed"
    assert queued.error.model_dump() == {"step": "prepare", "code": code, "message": message}
