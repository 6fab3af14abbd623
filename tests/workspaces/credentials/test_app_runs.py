"""Every mode with a GitHub App, and real Pi."""

import pytest

from pullsmith_demo.github import CI, ReviewBot
from pullsmith_demo.model import call, say
from tests.modes.babysit.scenes import counters, replies, work
from tests.modes.reviewing import finding, open_pull, posted, review, submit
from tests.support.scripts import DONE, WRITE_NOTES, after, changes_in


@pytest.fixture
def app(team):
    """It is the default, and the team's token is revoked, so that only the App can do the work."""
    app = team.github.apps.add()
    app.install(team.repo)
    team.post("/credentials", app.credential())
    team.github.revoke(team.github_token)
    team.github.quota(app.login, "graphql").limit = 10**6
    return app


def test_tokens_that_expire_mid_run_are_replaced_and_the_work_is_delivered(team, app):
    repo = team.repo
    CI(repo)
    ReviewBot(repo, ["The total is off by one."])
    team.github.inject("GET", rf"{repo.name}\.git/.*git-upload-pack", action=app.expire_tokens)
    team.github.inject("GET", rf"{repo.name}\.git/.*git-receive-pack", action=app.expire_tokens)
    team.github.inject("POST", rf"{repo.name}/pulls$", action=app.expire_tokens)
    blab = lambda request: say(f"I found {' and '.join(app.tokens)}.")  # noqa: E731
    script = (after(app.expire_tokens, WRITE_NOTES), blab, work(), DONE)

    run = team.run(*script, babysit=True, reviewerMentions="@reviewer")

    assert (run.status, counters(run)) == ("succeeded", ("clean", 1, 1, 1)), run
    [pull], [authored, _] = repo.pulls, repo.pushes
    assert changes_in(repo, "main", authored.new) == {"NOTES.md": "A"}
    assert (pull.author, replies(pull.threads[0])) == (app.login, ["Fixed it."])
    bot = f"{app.login} <{app.bot_id}+{app.login}@users.noreply.127.0.0.1>"
    people = repo.git("log", "--format=%an <%ae>%n%cn <%ce>", f"main..{pull.head}")
    assert set(people.splitlines()) == {bot}
    assert len(app.tokens) >= 4
    shown = f"{run.events()} {run.data} {pull.body}"
    assert "I found [redacted] and [redacted]" in shown
    assert "ghs_" not in shown


def test_it_updates_a_pull_request_and_knows_its_own_in_a_review(team, app):
    pull = open_pull(team, {"app.py": "print('topic')\n"}, author=app.login)

    updated = team.run(WRITE_NOTES, DONE, mode="update_pr", targetBranch="topic")
    reviewed = review(team, submit(finding("app.py", 1)), DONE, reviewOutcome="request_changes")

    assert (updated.status, len(team.repo.pushes)) == ("succeeded", 1), updated
    assert (posted(reviewed, pull).author, posted(reviewed, pull).state) == (app.login, "COMMENTED")
    assert not [
        one for one in team.github.requests if one.token in app.tokens and one.status == 422
    ]
    assert len(app.tokens) == 1


def test_an_app_that_may_only_read_plans_but_is_refused_before_it_writes(team, app):
    app.installations[0].permissions["contents"] = "read"

    refused = team.run(DONE)
    planned = team.run(call("read", path="app.py"), say("1. Do it."), mode="plan")

    assert (refused.error["code"], refused.script.requests) == ("github_forbidden", [])
    assert (planned.status, planned.outputs["content"]) == ("succeeded", "1. Do it."), planned
