import time

import httpx
import pytest

from tests.test_standins.hub import REPO, open_hub


@pytest.fixture
def hub(tmp_path):
    with open_hub(tmp_path) as hub:
        yield hub


def test_a_fault_strikes_as_often_as_ordered_and_before_the_write(hub):
    hub.change()
    hub.github.inject("POST", "/pulls$", status=502, times=2)
    assert [hub.create_pull().status_code for _ in range(3)] == [502, 502, 201]
    assert [request.status for request in hub.github.requests] == [502, 502, 201]


def test_a_write_can_take_effect_and_go_unanswered(hub):
    hub.change()
    seen = []
    hub.github.inject(
        "POST", "/pulls$", after=True, drop=True, action=lambda: seen.extend(hub.repo.pulls)
    )
    with pytest.raises(httpx.RemoteProtocolError):
        hub.create_pull(title="Lost")
    logged = hub.github.requests[-1]
    assert [pull.title for pull in seen] == ["Lost"]
    assert (logged.status, logged.token, logged.body["title"]) == (None, hub.token, "Lost")


def test_an_action_alone_runs_first_and_lets_the_request_through(hub):
    hub.github.inject("POST", "/pulls$", action=hub.change, headers={"X-Slow": "yes"}, delay=0.05)
    response = hub.create_pull()
    assert (response.status_code, response.headers["X-Slow"]) == (201, "yes")
    assert response.elapsed.total_seconds() >= 0.05


def test_a_primary_limit_names_its_reset_and_is_a_200_in_graphql(hub):
    hub.github.rate_limit(seconds=60, times=None)
    response = hub.api.get(REPO)
    assert (response.status_code, response.headers["X-RateLimit-Remaining"]) == (403, "0")
    assert int(response.headers["X-RateLimit-Reset"]) > time.time() + 50
    assert hub.graphql("{ viewer { login } }")["errors"][0]["type"] == "RATE_LIMITED"
    hub.github.reset_faults()
    assert hub.api.get(REPO).status_code == 200


@pytest.mark.parametrize(("seconds", "header"), [(3, "3"), (None, None)])
def test_a_secondary_limit_may_say_how_long_to_wait(hub, seconds, header):
    hub.github.rate_limit("secondary", seconds=seconds)
    response = hub.api.get(REPO)
    assert (response.status_code, response.headers.get("Retry-After")) == (403, header)
    assert "secondary rate limit" in response.json()["message"]


def test_an_outage_begins_at_its_request_and_takes_down_every_interface(hub):
    hub.change()
    outage = hub.github.outage(method="POST", at="/pulls$")
    assert hub.api.get(REPO).status_code == 200

    assert (hub.create_pull().status_code, hub.api.get(REPO).status_code) == (503, 503)
    assert hub.graphql("{ viewer { login } }")["status"] == "503"
    assert "503" in hub.git("ls-remote", hub.repo.clone_url).stderr

    outage.end()
    assert hub.create_pull().status_code == 201


def test_a_throttle_names_the_time_that_is_left(hub):
    hub.github.throttle(600, "primary")

    assert int(hub.api.get(REPO).headers["x-ratelimit-reset"]) > time.time() + 500
    assert hub.graphql("{ viewer { login } }")["errors"][0]["type"] == "RATE_LIMIT"
    assert "429" in hub.git("ls-remote", hub.repo.clone_url).stderr
