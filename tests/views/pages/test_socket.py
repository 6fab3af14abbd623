import json
import uuid

import pytest
from django.test import Client
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from pullsmith_demo.model import say


def open_socket(team, path, headers):
    url = f"ws://127.0.0.1:{team.server.port}/ws{path}"
    return connect(url, additional_headers=headers, proxy=None)


def bearer(team):
    return {"Authorization": f"Bearer {team.token}"}


def signed_in(team, client):
    client.force_login(team.owner.user)
    return {"Cookie": f"sessionid={client.session.session_key}", "Origin": team.server.url}


def test_a_token_gets_the_events_after_a_number_and_then_a_close(team):
    run = team.start(say("Nothing to do."))

    with open_socket(team, f"{run.path}?after=2", bearer(team)) as socket:
        frames = [json.loads(frame) for frame in socket]

    assert [(frame["seq"], frame["data"]) for frame in frames] == [
        (event["seq"], event["data"]) for event in run.events()[2:]
    ]


def test_it_refuses_other_sites_other_teams_and_bad_addresses(team, make_team):
    run, session = team.run(say("Nothing to do.")), signed_in(team, Client())
    refused = [
        (run.path, {}),
        (run.path, session | {"Origin": "http://127.0.0.1:1"}),
        (run.path, {"Cookie": session["Cookie"]}),
        (run.path, bearer(make_team())),
        (f"{run.path}?after=-1", session),
        (f"/runs/{uuid.uuid4()}", session),
        ("/elsewhere", session),
    ]

    for path, headers in refused:
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(team, path, headers).recv()


def test_signing_out_closes_an_open_socket(team, gate):
    run, client = team.start(gate.before(say("Nothing to do."))), Client()

    with open_socket(team, run.path, signed_in(team, client)) as socket:
        client.logout()
        with pytest.raises(ConnectionClosedError, match="4403"):
            list(socket)
