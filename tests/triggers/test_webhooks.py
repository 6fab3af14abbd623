import json
from urllib.parse import urlencode, urlsplit

import pytest

from runs.triggers.actions import change_trigger
from tests.triggers.signing import SECRET, signed

BLOCK = {"repo": "acme/shop", "task": "Fix <start.alert.name>"}
ALERT = json.dumps({"alert": {"name": "the build"}}).encode()


@pytest.fixture
def post(desk, client):
    path = urlsplit(desk.add(BLOCK, kind="webhook", secret=SECRET).url).path

    def send(body=ALERT, secret=SECRET, key=None):
        headers = signed(body, secret) | ({"Idempotency-Key": key} if key else {})
        return client.post(path, body, "application/json", headers=headers)

    return send


def test_a_delivery_becomes_the_input_of_one_run_for_each_key(desk, post):
    first, again = post(key="a"), post(key="a")
    assert (first.status_code, first.json()["id"], desk.runs) == (202, again.json()["id"], [])
    assert post(b"{}", key="a").status_code == 409

    [run] = desk.work().runs

    assert (run.settings.task, run.origin.label) == ("Fix the build", f"Trigger: {desk.trigger}")
    assert post(key="a").json()["runId"] == str(run.pk)
    post(), post()
    assert len(desk.work().runs) == 3


def test_only_the_present_secret_signs(desk, post):
    change_trigger(desk.owner, desk.trigger, {"secret": "renewed"})

    assert (post().status_code, post().json()["code"], desk.log) == (401, "bad_signature", [])
    assert post(secret="renewed").status_code == 202


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbf" + ALERT,
        ALERT.decode().encode("utf-16"),
        urlencode({"payload": ALERT}).encode(),
        b'{"alert": {"name": "the build", "log\\u0000": ["\\ud800"]}}',
    ],
)
def test_odd_but_readable_deliveries_work(desk, post, body):
    assert post(body).status_code == 202
    assert [run.settings.task for run in desk.work().runs] == ["Fix the build"]


def test_what_is_not_json_is_refused(desk, post):
    for body in (b"", b"name=x", b'{"a": NaN}', b"[" * 5000, b"\xff"):
        assert post(body).status_code == 422
    assert (post(key="k" * 300).status_code, desk.log) == (422, [])


def test_the_log_says_why_a_delivery_started_nothing(desk, post):
    post(b"[1]")
    change_trigger(desk.work().owner, desk.trigger, {"enabled": False})
    post()

    assert desk.work().reasons == [
        "task: The run's input has no value for <start.alert.name>.",
        "The trigger is paused.",
    ]


def test_a_delivery_that_would_blow_up_the_task_is_logged_with_the_limit(desk, client):
    trigger = desk.add(BLOCK | {"task": "<start.text>" * 15_000}, kind="webhook", secret=SECRET)
    body = json.dumps({"text": "x" * 60_000}).encode()
    client.post(urlsplit(trigger.url).path, body, "application/json", headers=signed(body, SECRET))

    assert desk.work().runs == []
    assert "400,000 characters" in desk.reasons[0]
