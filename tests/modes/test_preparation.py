"""A run that cannot work says why before it costs anything."""

import shutil

import pytest

from runs.models import Attempt
from tests.support.scripts import DONE, WRITE_NOTES, after


def assert_refused_for_free(team, run, code, *words):
    assert (run.status, run.error["step"], run.error["code"]) == ("failed", "prepare", code), run
    assert all(word in run.error["message"] for word in words), run
    assert run.script.requests == []
    assert not Attempt.objects.filter(run_id=run.id).exists()
    assert (team.repo.pushes, team.repo.pulls) == ([], [])


def test_a_wrong_token(team):
    run = team.run(githubToken="ghp_" + "0" * 36)
    assert_refused_for_free(team, run, "github_unauthorized", "token")


def test_an_unknown_repository(team):
    run = team.run(repo="acme/nothing")
    assert_refused_for_free(team, run, "repository_not_found", "acme/nothing")


def test_an_unknown_branch(team):
    run = team.run(baseBranch="mian")
    assert_refused_for_free(team, run, "branch_not_found", "baseBranch", "mian", "main")


@pytest.mark.parametrize("settings", [{}, {"baseBranch": "other"}])
def test_an_empty_repository(team, settings):
    team.repo = team.add_repo(None)
    assert_refused_for_free(team, team.run(**settings), "repository_empty", "first commit")


@pytest.mark.parametrize("name", ["main", "taken"])
def test_a_branch_name_that_exists(team, name):
    team.repo.commit("taken", {"x": "x"}, start_from="main")
    assert_refused_for_free(team, team.run(branchName=name), "branch_exists", "branchName", name)


def test_a_token_that_may_only_read(team):
    team.repo.grant(team.github_token, "read")
    assert_refused_for_free(team, team.run(), "github_forbidden", "Contents")


def test_an_archived_repository(team):
    team.repo.archived = True
    assert_refused_for_free(team, team.run(), "repository_archived")


def test_a_token_revoked_during_the_run_fails_the_push_and_keeps_the_patch(team):
    run = team.run(WRITE_NOTES, after(lambda: team.github.revoke(team.github_token)))

    assert (run.error["step"], run.error["code"]) == ("push", "github_forbidden")
    assert b"+Hello" in run.patch()


def test_a_token_rotated_during_the_run_is_used_for_the_push(team):
    def rotate():
        fresh = team.github.add_user(team.login)
        team.repo.grant(fresh, "write")
        team.api.patch(f"/credentials/{team.github_credential['id']}", json={"secret": fresh})
        team.github.revoke(team.github_token)

    assert team.run(WRITE_NOTES, after(rotate)).status == "succeeded"


def test_without_bubblewrap_no_run_starts(own_install, tmp_path):
    for program in ("git", "sh"):
        (tmp_path / program).symlink_to(shutil.which(program))
    team = own_install(PATH=str(tmp_path))
    team.script(DONE)

    reply = team.api.post("/runs", json={"repo": team.repo.full_name, "task": "Try."})

    assert reply.status_code == 422
    assert "bubblewrap is not installed" in reply.json()["fields"]["mode"]
    assert team.api.get("/runs").json()["items"] == []
