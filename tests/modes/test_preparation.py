"""A run that cannot work says why before it costs anything."""

import shutil

import pytest

from pullsmith_demo.github.messages import NOT_ACCESSIBLE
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


def test_a_token_that_may_do_less_than_its_account(team):
    team.repo.read_only_tokens.add(team.github_token)
    assert_refused_for_free(team, team.run(), "github_forbidden", "Contents", "not granted")


def test_a_fine_grained_token_that_may_push_but_not_open_pull_requests(team):
    token = f"github_pat_{team.github_token}"
    team.github.logins[token] = team.login
    team.repo.grant(token)
    team.github.inject("POST", "/pulls$", token=token, status=403, message=NOT_ACCESSIBLE)

    assert_refused_for_free(team, team.run(githubToken=token), "github_forbidden", "Pull requests")
    assert team.run(WRITE_NOTES, DONE, githubToken=token).status == "succeeded"
    assert len(team.repo.pulls) == 1


@pytest.mark.parametrize(("there", "wanted"), [("fix", "fix/a/b"), ("fix/#1/b", "fix/#1")])
def test_a_branch_name_that_collides_as_a_folder(team, there, wanted):
    team.repo.commit(there, {"x": "x"})
    assert_refused_for_free(team, team.run(branchName=wanted), "branch_exists", there, wanted)


def test_a_generated_name_avoids_a_branch_that_is_named_like_its_prefix(team):
    team.repo.commit("bot", {"x": "x"})
    assert team.run(WRITE_NOTES, DONE, branchPrefix="bot/").outputs["branch"].startswith("bot-")


@pytest.mark.parametrize(
    ("rule", "terms", "words"),
    [
        ("creation", None, "creating it is restricted"),
        ("required_signatures", None, "signingKey"),
        ("branch_name_pattern", {"operator": "regex", "pattern": "^(feat|fix)/"}, "(feat|fix)"),
        ("committer_email_pattern", {"operator": "ends_with", "pattern": "@acme.com"}, "end with"),
        (
            "branch_name_pattern",
            {"operator": "contains", "pattern": "shop", "negate": True},
            "must not contain shop",
        ),
    ],
)
def test_a_ruleset_that_forbids_the_new_branch(team, rule, terms, words):
    team.repo.add_ruleset("*", **{rule: terms})
    assert_refused_for_free(team, team.run(), "push_rejected", "Rules for *", words)


def test_rules_that_allow_the_push_are_no_obstacle(team):
    team.repo.add_ruleset("*", creation=None, bypass="always")
    team.repo.add_ruleset("main", creation=None)
    team.repo.add_ruleset("*", pull_request=None, non_fast_forward=None)
    for pattern in ("improve-.*", "(?<!unsupported"):
        team.repo.add_ruleset("*", branch_name_pattern={"operator": "regex", "pattern": pattern})

    assert team.run(DONE).status == "succeeded"


@pytest.mark.parametrize(
    "lock",
    [
        lambda repo: repo.protect("topic"),
        lambda repo: repo.checks.require("tests", branch="topic"),
        lambda repo: repo.add_ruleset("top*", pull_request=None, bypass="pull_requests_only"),
    ],
    ids=["reviews", "checks", "ruleset"],
)
def test_a_target_branch_that_is_protected(team, lock):
    team.repo.commit("topic", {"x": "x"})
    lock(team.repo)
    run = team.run(mode="update_pr", targetBranch="topic")
    assert_refused_for_free(team, run, "push_rejected", "topic", "Create PR")


def test_a_given_text_that_holds_one_of_the_runs_keys(team):
    run = team.run(prBody=f"Sign in with {team.github_token}.")
    assert_refused_for_free(team, run, "secret_in_work", "prBody")


def test_a_review_in_an_archived_repository(team):
    team.repo.archived = True
    assert_refused_for_free(team, team.run(mode="review", pullNumber=1), "repository_archived")


def test_a_push_that_lacks_the_workflows_permission_names_the_remedy(team):
    team.repo.push_refusal = (
        "refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` "
        "without `workflows` permission"
    )

    run = team.run(WRITE_NOTES, DONE)

    assert (run.error["step"], run.error["code"]) == ("push", "workflows_permission")
    assert "write access to Workflows" in run.error["message"]
    assert b"+Hello" in run.patch()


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
