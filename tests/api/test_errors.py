import uuid

import pytest

from tests.api.client import problems
from tests.workspaces.samples import SECRET, furnished_workspace


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer ps_wrong", "Basic YTpi", "Bearer é\0"])
def test_401_without_a_valid_token(api, header):
    reply = api.get("/runs", headers={"Authorization": header})

    assert problems(reply, 401) == {}
    assert reply["WWW-Authenticate"] == "Bearer"


def test_403_names_the_role_that_is_needed(api):
    reply = api.as_a("viewer").post("/runs", {})

    problems(reply, 403)
    assert "needs the member role" in reply.json()["message"]


def test_404_is_the_same_for_the_absent_and_for_another_workspaces(api):
    replies = [
        api.get(f"/runs/{id_}") for id_ in (furnished_workspace().run.pk, uuid.uuid4(), "%00")
    ]

    problems(replies[0], 404)
    assert len({reply.text for reply in replies}) == 1


@pytest.mark.parametrize("path", ["/api/v1/", "/api/v2/runs", "/api/v1/workspaces/acme/runs/"])
def test_404_for_a_route_that_does_not_exist(client, db, path):
    client.handler.enforce_csrf_checks = True

    problems(client.get(path), 404)
    problems(client.post(path), 404)


def test_405_names_the_methods_that_are_allowed(api):
    reply = api.delete("/runs")

    problems(reply, 405)
    assert reply["Allow"] == "GET, POST"


def test_413_for_a_large_body_whether_or_not_its_length_is_declared(team):
    pieces = [b" " * 1024 * 1024] * 3

    problems(team.api.post("/runs", content=b"".join(pieces)), 413)
    problems(team.api.post("/runs", content=iter(pieces)), 413)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff\xfe\xfd",
        f'{{"apiKey": "{SECRET}"'.encode(),
        b'{"input": NaN}',
        b'{"input": 1e999}',
        pytest.param(b'{"input": ' + b"9" * 5000 + b"}", id="long number"),
        pytest.param(b'{"input": ' + b"[" * 40 + b"]" * 40 + b"}", id="deep"),
        pytest.param(b"[" * 100_000, id="very deep"),
    ],
)
def test_422_for_a_body_that_is_no_json_object(api, body):
    reply = api.post("/runs", body)

    assert set(problems(reply)) == {"body"}
    assert SECRET not in reply.text


@pytest.mark.parametrize("path", ["/runs", "/blocks", "/credentials"])
def test_422_for_a_field_whose_name_is_broken_unicode(api, path):
    assert problems(api.post(path, {"\ud800": 1}))
