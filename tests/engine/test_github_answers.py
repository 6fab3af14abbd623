"""What each of GitHub's answers is taken to mean, and how writes are kept apart."""

import time
from email.utils import formatdate

import pytest

from runs.failures import Failure, Outage, Pending
from runs.forges.base import RateLimited, Refused
from runs.forges.github import hanging, transport
from runs.forges.github.access import TokenAccess
from runs.forges.github.client import Client
from tests.support.scripts import Gate
from tests.support.team import FILES, unique

MUTATION = 'mutation { resolveReviewThread(input: {threadId: "x"}) { clientMutationId } }'


@pytest.fixture
def token(db, github, settings):
    settings.GITHUB_URL = github.url
    yield github.add_user(unique("dev"))
    github.reset_faults()


def client_with(token):
    return Client(TokenAccess(lambda: token))


def failure_of(call, *arguments):
    with pytest.raises(Failure) as raised:
        call(*arguments)
    return raised.value


@pytest.mark.parametrize(
    ("fault", "kind", "delay"),
    [
        ({"status": 503, "headers": {"Retry-After": 90}}, Outage, 90),
        ({"status": 408}, Outage, None),
        ({"drop": True}, Outage, None),
        ({"status": 429}, RateLimited, 60),
        ({"status": 403, "headers": {"Retry-After": 7}}, RateLimited, 7),
        ({"status": 403, "message": "You triggered an abuse detection mechanism"}, RateLimited, 60),
        ({"status": 422, "message": "Body was submitted too quickly"}, RateLimited, 60),
        ({"status": 403}, Refused, None),
        ({"status": 422}, Refused, None),
    ],
)
def test_the_meaning_of_a_rest_error(github, token, fault, kind, delay):
    github.inject("GET", "/user", token=token, **fault)

    failure = failure_of(client_with(token).get, "/user")

    assert (type(failure), getattr(failure, "after", None)) == (kind, delay)


def test_a_delay_may_be_named_as_a_date(github, token):
    headers = {"Retry-After": formatdate(time.time() + 3000, usegmt=True)}
    github.inject("GET", "/user", token=token, status=429, headers=headers)

    assert 2000 < failure_of(client_with(token).get, "/user").after <= 3001


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ({"type": "RATE_LIMIT", "message": "Already exceeded."}, RateLimited),
        ({"type": "RATE_LIMITED", "message": "Exceeded."}, RateLimited),
        ({"type": "UNPROCESSABLE", "message": "was submitted too quickly"}, RateLimited),
        ({"type": "SERVICE_UNAVAILABLE", "message": "Later."}, Outage),
        ({"message": "Something went wrong while executing your query."}, Outage),
        ({"message": "Timeout."}, Outage),
        ({"message": "No such field.", "locations": []}, Refused),
        ({"type": "FORBIDDEN", "message": "No."}, Refused),
    ],
)
def test_the_meaning_of_a_graphql_error(github, token, error, kind):
    github.inject("POST", "/graphql", token=token, reply={"errors": [error]})

    assert type(failure_of(client_with(token).graphql, MUTATION)) is kind


def test_while_requests_hang_only_one_at_a_time_is_sent(github, token, monkeypatch):
    gate = Gate()
    github.inject("GET", "/user", token=token, action=gate)
    with monkeypatch.context() as patch:
        patch.setattr(transport, "_TIMEOUT", 0.2)
        assert type(failure_of(client_with(token).get, "/user")) is Outage
    gate.open()

    with hanging.guarded():  # another worker's request, which succeeds
        assert "in time" in failure_of(client_with(token).get, "/user").message

    with hanging.guarded():
        assert client_with(token).get("/user")["login"]


def test_writes_of_one_credential_are_told_to_come_back_one_after_another(github, token, settings):
    settings.GITHUB_WRITE_GAP_MS = 100_000
    repo, other = github.add_repo("acme", unique("shop"), FILES), github.add_user(unique("dev"))
    repo.grant(token), repo.grant(other)
    issue = repo.open_issue()
    comment = ("POST", f"/repos/{repo.full_name}/issues/1/comments", {"body": "Hello"})

    client_with(token).write(*comment)
    with pytest.raises(Pending) as second:
        client_with(token).write(*comment)
    with pytest.raises(Pending) as third:
        client_with(token).graphql(MUTATION)
    client_with(other).write(*comment)

    assert 0 < second.value.seconds <= 100 < third.value.seconds
    assert len(issue.comments) == 2
    assert client_with(token).graphql("query { viewer { login } }")["viewer"]


def test_a_refused_write_uses_up_no_turn(github, token, settings):
    settings.GITHUB_WRITE_GAP_MS = 100_000

    refusals = [failure_of(client_with(token).write, "POST", "/nowhere", {}) for _ in range(2)]

    assert [refusal.http_status for refusal in refusals] == [404, 404]
