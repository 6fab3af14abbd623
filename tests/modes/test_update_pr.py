"""Update PR adds one commit to a branch, and then finds, updates or opens its pull request."""

import pytest

from tests.support.scripts import DONE, WRITE_NOTES, after, apply_patch, changes_in


@pytest.fixture
def head(team):
    """Of the branch `topic`."""
    return team.repo.commit("topic", {"feature.py": "x = 1\n"})


def update(team, *replies, **settings):
    return team.run(*replies, **{"mode": "update_pr", "targetBranch": "topic"} | settings)


def looks(pull):
    return pull.title, pull.body, pull.base, pull.draft


def assert_refused_before_the_model(run, code):
    assert (run.status, run.error["code"]) == ("failed", code), run
    assert run.script.requests == []


def test_one_commit_is_added_and_blank_settings_preserve_the_pr(team):
    branch = "fix/#12-a+b,c@(x)"
    team.repo.commit("release", {"VERSION": "2\n"})
    head = team.repo.commit(branch, {"feature.py": "x = 1\n"})
    pull = team.repo.open_pull(branch, "release", title="Mine", body="By hand.", draft=True)

    run = update(team, WRITE_NOTES, DONE, targetBranch=branch, prTitle=" ", prBody="")

    assert run.status == "succeeded", run
    assert (run.outputs["prUrl"], run.outputs["branch"]) == (pull.html_url, branch)
    assert team.repo.git("rev-parse", f"{pull.head_sha}^@") == head
    assert changes_in(team.repo, head, pull.head_sha) == {"NOTES.md": "A"}
    assert looks(pull) == ("Mine", "By hand.", "release", True)
    assert (len(team.repo.pushes), team.repo.pulls) == (1, [pull])


@pytest.mark.parametrize("state", ["ready", "draft"])
def test_what_is_set_changes_the_pr_even_with_no_edits(team, head, state):
    team.repo.commit("release", {"VERSION": "2\n"})
    pull = team.repo.open_pull("topic", draft=state == "ready")

    run = update(team, DONE, prTitle="New", prBody="Text", baseBranch="release", prState=state)

    assert run.status == "succeeded", run
    assert looks(pull) == ("New", "Text", "release", state == "draft")
    assert team.repo.pushes == []


@pytest.mark.parametrize(("edits", "state"), [([WRITE_NOTES], "preserve"), ([], "ready")])
def test_a_branch_without_a_pr_gets_one(team, head, edits, state):
    run = update(team, *edits, DONE, prState=state)

    assert run.status == "succeeded", run
    [pull] = team.repo.pulls
    assert (pull.head, pull.base, pull.draft) == ("topic", "main", state != "ready")
    assert "Improve the shop" in pull.title
    assert len(team.repo.pushes) == len(edits)


def test_a_pr_that_cannot_become_a_draft_is_still_delivered(team, head):
    pull, team.repo.drafts_supported = team.repo.open_pull("topic"), False

    run = update(team, WRITE_NOTES, DONE, prTitle="New", verifyCommand="false", maxReflections=0)

    assert (run.status, run.outputs["prUrl"]) == ("partial", pull.html_url), run
    assert (pull.title, pull.draft, len(pull.comments)) == ("New", False, 1)
    assert "cannot have drafts" in str(run.data_of("note"))


def test_the_pr_can_be_named_by_its_url_instead_of_its_branch(team, head):
    pull = team.repo.open_pull("topic")

    run = update(team, WRITE_NOTES, DONE, targetBranch="", pullNumber=pull.html_url)

    assert (run.status, run.outputs["prUrl"]) == ("succeeded", pull.html_url), run
    assert team.repo.read("topic", "NOTES.md") == b"Hello\n"


def test_a_pr_that_was_closed_meanwhile_is_replaced(team, head):
    closed = team.repo.open_pull("topic", title="Old")

    run = update(
        team, WRITE_NOTES, after(lambda: setattr(closed, "state", "closed")), prTitle="New"
    )

    assert [(p.title, p.state) for p in team.repo.pulls] == [("Old", "closed"), ("New", "open")]
    assert run.outputs["prUrl"] == team.repo.pulls[1].html_url


def test_several_open_prs_are_ambiguous_before_and_after_the_work(team, head):
    team.repo.commit("release", {"VERSION": "2\n"})
    team.repo.open_pull("topic")

    late = update(team, WRITE_NOTES, after(lambda: team.repo.open_pull("topic", "release")))
    early = update(team)

    assert (late.status, late.error["code"], team.repo.pushes) == ("failed", "ambiguous_pr", [])
    assert b"+Hello" in late.patch()
    assert_refused_before_the_model(early, "ambiguous_pr")
    assert "#1" in early.error["message"]
    assert "#2" in early.error["message"]


MISHAPS = {
    "branch_moved": lambda repo: repo.commit("topic", {"theirs.txt": "x\n"}),
    "branch_deleted": lambda repo: repo.delete_branch("topic"),
    "push_rejected": lambda repo: repo.protect("topic"),
}


@pytest.mark.parametrize("code", MISHAPS)
def test_a_push_that_cannot_land_touches_no_pr_and_keeps_the_patch(team, head, code, tmp_path):
    pull = team.repo.open_pull("topic", draft=True)
    before = looks(pull)

    mishap = after(lambda: MISHAPS[code](team.repo))
    run = update(team, WRITE_NOTES, mishap, prTitle="New", prState="ready")

    assert (run.status, run.error["code"]) == ("failed", code), run
    assert (team.repo.pushes, team.repo.pulls, looks(pull)) == ([], [pull], before)
    assert (apply_patch(team.repo, run.patch(), tmp_path) / "NOTES.md").read_text() == "Hello\n"


def test_a_branch_that_moved_fails_a_pass_with_no_edits_too(team, head):
    run = update(team, after(lambda: MISHAPS["branch_moved"](team.repo)))

    assert (run.status, run.error["code"], team.repo.pulls) == ("failed", "branch_moved", [])


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"targetBranch": "main"}, "default_branch"),
        ({"targetBranch": "nowhere"}, "branch_not_found"),
        ({"baseBranch": "nowhere"}, "branch_not_found"),
        ({"baseBranch": "topic"}, "same_branch"),
        ({"targetBranch": "", "pullNumber": 7}, "pr_not_found"),
    ],
)
def test_a_target_that_cannot_work_is_refused_before_the_model(team, head, settings, code):
    assert_refused_before_the_model(update(team, **settings), code)


def test_a_pr_from_another_branch_than_the_target_is_refused(team, head):
    team.repo.open_pull("topic")

    run = update(team, targetBranch="other", pullNumber=1)

    assert_refused_before_the_model(run, "branch_mismatch")
    assert "#1 is from topic, not other" in run.error["message"]


@pytest.mark.parametrize("settings", [{}, {"targetBranch": "", "pullNumber": "#1"}])
def test_a_forks_pr_is_refused_as_such(team, head, settings):
    team.repo.open_pull("topic", fork=True)

    assert_refused_before_the_model(update(team, **settings), "fork_pr")
