"""An empty last reply fails a turn only if the turn produced nothing."""

import pytest

from pullsmith_demo.model import call, fail, say
from tests.e2e.conversations.talking import go_on
from tests.support.scripts import WRITE_NOTES, bash

DESCRIBE = call("describe_change", title="Add notes", body="They say hello.")


def test_described_edits_are_verified_and_delivered(team):
    run = team.run(WRITE_NOTES, DESCRIBE, say(""), verifyCommand="test -f NOTES.md")

    assert (run.status, run.outputs["verified"]) == ("succeeded", True), run
    assert run.outputs["content"] == "They say hello."
    assert [pull.title for pull in team.repo.pulls] == ["Add notes"]


def test_edits_without_a_word_are_delivered(team):
    run = team.run(WRITE_NOTES, say(" \n"))

    assert (run.status, run.outputs["changedFiles"]) == ("succeeded", ["NOTES.md"]), run
    assert run.outputs["prUrl"]


def test_a_silent_fix_keeps_the_answer_before_it(team):
    run = team.run(say("All is well."), WRITE_NOTES, say(""), verifyCommand="test -f NOTES.md")

    assert (run.status, run.outputs["content"]) == ("succeeded", "All is well."), run


@pytest.mark.parametrize(
    ("replies", "mode"), [([], "create_pr"), ([DESCRIBE], "create_pr"), ([WRITE_NOTES], "plan")]
)
def test_a_turn_that_produced_nothing_fails(team, replies, mode):
    run = team.run(*replies, say(""), mode=mode)

    assert (run.status, run.error["code"]) == ("failed", "empty_answer"), run
    assert team.repo.pulls == []


def test_unfinished_work_is_not_delivered_by_a_turn_that_only_looked_at_it(team):
    broken_off = team.run(WRITE_NOTES, fail(401, "Bad key."), bash("ls"), say(""))

    run = go_on(broken_off).wait()

    assert (run.status, run.error["code"]) == ("failed", "empty_answer"), run
    assert team.repo.pulls == []
