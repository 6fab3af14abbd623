import hashlib
import hmac
import json
from urllib.parse import urlencode

import pytest

from pullsmith_demo.github import Webhook
from tests.modes.babysit.scenes import babysit, counters, new_pull, until_watching
from tests.support.team import make_owner
from workspaces.credentials.actions import create_credential

SECRET = "a-secret-that-github-shares"


def add_secret(owner):
    fields = {"name": "hook", "kind": "webhook", "provider": "github", "secret": SECRET}
    create_credential(owner, fields)


def signature(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body.encode(), hashlib.sha256).hexdigest()


@pytest.fixture
def deliver(desk, client):
    add_secret(desk.start().owner)

    def post(body, signed=None, owner=desk.owner):
        headers = {"X-Hub-Signature-256": signature(body) if signed is None else signed}
        path = f"/hooks/github/{owner.workspace.slug}"
        reply = client.post(path, body, content_type="application/json", headers=headers)
        desk.run.refresh_from_db()
        return reply.status_code, desk.seconds_to_next_look <= 0

    return post


def about(desk, **subjects):
    return json.dumps({"repository": {"full_name": desk.repo.full_name.upper()}} | subjects)


def test_a_review_reaches_a_run_that_would_not_have_looked_for_minutes(team):
    pull = new_pull(team)
    pull.repo.checks.require("tests")
    pull.repo.checks.run(pull.head_sha, "tests")
    team.add_credential("webhook", "github", SECRET)
    quota = team.github.quota(team.login, "graphql")
    pull.repo.listeners.append(lambda *_, **__: setattr(quota, "limit", 20))
    run = until_watching(babysit(team, pull))
    Webhook(pull.repo, f"{team.server.url}/hooks/github/{team.slug}", SECRET)

    pull.repo.clock_skew += 2
    pull.add_review("reviewer[bot]", "Fine.")

    assert counters(run.wait(30)) == ("clean", 0, 0, 0)


def test_each_kind_of_event_wakes_the_run_that_it_is_about(desk, deliver):
    bodies = [
        about(desk, pull_request={"number": 1}),
        about(desk, issue={"number": 1}),
        about(desk, sha=desk.sha),
        about(desk, check_run={"head_sha": desk.sha}),
        urlencode({"payload": about(desk, check_suite={"head_sha": desk.sha})}),
    ]
    for body in bodies:
        assert deliver(body) == (202, True), body
        desk.look()


def test_other_deliveries_wake_nothing(desk, deliver):
    body, neighbour = about(desk, issue={"number": 1}), make_owner()
    for signed in ("", "sha256=é", signature(body, "another"), signature(body + " ")):
        assert deliver(body, signed) == (401, False)
    assert deliver(body, owner=neighbour) == (401, False)
    add_secret(neighbour)
    assert deliver(body, owner=neighbour) == (202, False)
    for other in (about(desk, issue={"number": 2}), body.replace("ACME", "X"), '{"zen": "Ping"}'):
        assert deliver(other) == (202, False)
    for broken in ("", "[]", '{"issue": {"number": 1e999}}', '{"sha": "\\u0000"}'):
        assert deliver(broken) == (422, False), broken
