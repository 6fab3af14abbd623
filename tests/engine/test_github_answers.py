"""What each of GitHub's answers is taken to mean, and how writes are kept apart."""

import time
from email.utils import formatdate
from uuid import uuid4

import pytest

from runs.failures import Failure, Outage, Pending
from runs.forges import connect
from runs.forges.base import RateLimited, Refused
from runs.forges.github import hanging, transport
from runs.forges.github.client import Client
from runs.forges.github.pacing import paced
from tests.support.scripts import Gate
from tests.support.team import FILES, unique

MUTATION = 'mutation { resolveReviewThread(input: {threadId: "x"}) { clientMutationId } }'


@pytest.fixture
def token(db, github, settings):
    settings.GITHUB_URL = github.url
    yield github.add_user(unique("dev"))
    github.reset_faults()


def client_with(token):
    return Client(lambda: token, "")


def get_user(token):
    client = client_with(token)
    return client.rest.users.get_authenticated().json()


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

    failure = failure_of(get_user, token)

    assert (type(failure), getattr(failure, "after", None)) == (kind, delay)


def test_a_delay_may_be_named_as_a_date(github, token):
    headers = {"Retry-After": formatdate(time.time() + 3000, usegmt=True)}
    github.inject("GET", "/user", token=token, status=429, headers=headers)

    assert 2000 < failure_of(get_user, token).after <= 3001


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

    assert type(failure_of(client_with(token).query, MUTATION)) is kind


def test_while_requests_hang_only_one_at_a_time_is_sent(github, token, monkeypatch):
    gate = Gate()
    github.inject("GET", "/user", token=token, action=gate)
    with monkeypatch.context() as patch:
        patch.setattr(transport, "_TIMEOUT", 0.2)
        assert type(failure_of(get_user, token)) is Outage
    gate.open()

    with hanging.guarded():  # another worker's request, which succeeds
        assert "in time" in failure_of(get_user, token).message

    with hanging.guarded():
        assert get_user(token)["login"]


def test_writes_of_one_credential_are_told_to_come_back_one_after_another(github, token, settings):
    settings.GITHUB_WRITE_GAP_MS = 100_000
    repo, other = github.add_repo("acme", unique("shop"), FILES), github.add_user(unique("dev"))
    repo.grant(token), repo.grant(other)
    issue = repo.open_issue()

    def comment_with(token):
        connect(lambda: token, repo.full_name).post_comment(1, "Hello")

    comment_with(token)
    with pytest.raises(Pending) as second:
        comment_with(token)
    with pytest.raises(Pending) as third:
        client_with(token).query(MUTATION)
    comment_with(other)

    assert 0 < second.value.seconds <= 100 < third.value.seconds
    assert len(issue.comments) == 2
    assert client_with(token).query("query { viewer { login } }")["viewer"]


def test_a_write_that_is_a_little_early_keeps_its_turn(db, settings):
    settings.GITHUB_WRITE_GAP_MS, credential = 1000, uuid4().hex

    def write():
        with paced(credential):
            return time.time()

    began = time.time()
    write()
    with pytest.raises(Pending) as too_soon:
        write()
    time.sleep(max(too_soon.value.seconds - 0.15, 0))

    assert write() - began >= 1


def test_a_refused_write_uses_up_no_turn(github, token, settings):
    settings.GITHUB_WRITE_GAP_MS = 100_000

    refusals = [failure_of(client_with(token).request, "POST", "/nowhere") for _ in range(2)]

    assert [refusal.http_status for refusal in refusals] == [404, 404]


def test_a_write_that_is_redirected_is_refused(github, token):
    elsewhere = {"Location": f"{github.url}/api/v3/user"}
    github.inject("POST", "/moved", token=token, status=301, headers=elsewhere)

    assert "was moved" in failure_of(client_with(token).request, "POST", "/moved").message


def test_every_page_is_asked_of_our_own_server_and_its_errors_keep_their_meaning(github, token):
    repo = github.add_repo("acme", unique("shop"), FILES)
    repo.grant(token)
    issue = repo.open_issue()
    for number in range(101):
        issue.add_comment("alice", str(number))
    path = f"/api/v3/repos/{repo.full_name}/issues/1/comments"
    other_name = github.url.replace("127.0.0.1", "localhost")
    link = {"Link": f'<{other_name}{path}?per_page=100&page=2>; rel="next"'}
    github.inject("GET", path, token=token, status=200, reply=[], headers=link)

    assert [one.body for one in connect(lambda: token, repo.full_name).comments(1)] == ["100"]
    assert f"http://{github.requests[-1].headers['Host']}" == github.url
    assert github.requests[-1].headers["X-GitHub-Api-Version"] == "2022-11-28"

    comments = connect(lambda: token, repo.full_name).comments(1)
    next(comments)
    github.inject("GET", path, token=token, status=429)
    assert type(failure_of(list, comments)) is RateLimited
