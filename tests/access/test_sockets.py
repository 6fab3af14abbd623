import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.access.rule import ADMITTED, NOBODY
from tests.access.rules import SOCKETS


def is_admitted(server, address, headers):
    url = server.url.replace("http", "ws", 1) + address
    try:
        with connect(url, origin=server.url, additional_headers=headers, proxy=None) as socket:
            assert "Private." in socket.recv(timeout=30)
    except InvalidStatus as refusal:
        status = refusal.response.status_code
    else:
        return True
    assert status == 403
    return False


@pytest.mark.parametrize("proof", ["session", "token"])
@pytest.mark.parametrize("route", SOCKETS, ids=" ".join)
def test_a_socket_admits_whom_the_rule_says(server, live, route, proof):
    rule, (_, pattern) = SOCKETS[route], route
    row_id = getattr(live, rule.row).pk if rule.row else None
    address = rule.address_of(pattern, live.run.workspace.slug, row_id)

    for name, visitor in live.visitors.items():
        expected = rule.role != NOBODY and rule.outcome_for(name, pattern) == ADMITTED
        assert is_admitted(server, address, getattr(visitor, proof)) == expected, name
