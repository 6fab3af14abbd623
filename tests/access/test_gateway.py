from datetime import timedelta

import httpx
import pytest
from django.utils import timezone

from pullsmith_wire.protocol import PREFIX
from runs.models import Attempt, Work
from tests.access.rules import GATEWAY
from workspaces.credentials.sealing import digest, new_token

LATE_UPLOADS = ("/events", "/work")


@pytest.fixture
def status_of(server):
    with httpx.Client(base_url=server.url, trust_env=False, verify=False, timeout=30) as client:
        yield (
            lambda method, path, headers: client.request(method, path, headers=headers).status_code
        )


@pytest.fixture
def run_token(live):
    def issue(ended_minutes_ago=None):
        token, ago = new_token("run"), ended_minutes_ago
        ended_at = None if ago is None else timezone.now() - timedelta(minutes=ago)
        job = {"checkout": {"sha": "0" * 40}}
        Attempt.objects.create(run=live.run, token_digest=digest(token), job=job, ended_at=ended_at)
        return {"Authorization": f"Bearer {token}"}

    yield issue
    live.run.attempts.all().delete()


@pytest.mark.parametrize(("method", "path"), GATEWAY)
def test_only_a_live_run_token_is_admitted(live, run_token, status_of, method, path):
    people = [proof for one in live.visitors.values() for proof in (one.session, one.token)]
    tokens = [run_token(ended_minutes_ago=11), {"Authorization": "Bearer run_guess"}]

    assert {status_of(method, path, proof) for proof in people + tokens} == {401}
    # The method is checked after the token, so 405 means admitted, and nothing is carried out.
    assert status_of("DELETE", path, run_token()) == 405
    just_ended = status_of("DELETE", path, run_token(ended_minutes_ago=1))
    assert just_ended == (405 if path.endswith(LATE_UPLOADS) else 401)


def test_a_run_token_is_no_api_token(live, run_token, status_of):
    path = f"/api/v1/workspaces/{live.run.workspace.slug}/runs/{live.run.pk}"

    assert status_of("GET", path, live.visitors["owner"].token) == 200
    assert status_of("GET", path, run_token()) == 401


def test_work_that_is_no_patch_is_refused_and_not_stored(live, run_token, server):
    url = f"{server.url}{PREFIX}/work"

    reply = httpx.put(url, headers=run_token(), content=b"no patch", trust_env=False)

    assert (reply.status_code, "No valid patches" in reply.text) == (422, True)
    assert not Work.objects.filter(run=live.run).exists()
