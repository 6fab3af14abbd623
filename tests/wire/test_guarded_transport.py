"""The platform's own outbound HTTP, against servers that the test starts on loopback."""

import asyncio
import functools

import httpx
import pytest

from pullsmith_wire.addresses import AddressRefused, AddressRule
from tests.wire.peers import peer, to_loopback
from workspaces import outbound


@pytest.fixture(autouse=True)
def stub_dns(monkeypatch, settings):
    """Only the rule can resolve these names, so a connection shows that its answer was used."""
    monkeypatch.setattr(
        outbound, "AddressRule", functools.partial(AddressRule, resolver=to_loopback)
    )
    settings.ALLOW_HOSTS = ["llm.test", "other.test"]


def get(origin, tls=None, on_port=lambda port: None):
    """Return what the server heard."""

    async def exchange():
        client = httpx.AsyncClient(transport=outbound.GuardedTransport(), trust_env=False)
        async with peer(tls) as far, client:
            on_port(far.port)
            assert (await client.get(f"{origin}:{far.port}/v1")).text == "hello"
        return far.heard

    return asyncio.run(exchange())


def test_it_connects_to_the_checked_address_under_the_original_name(tls):
    names = []
    tls.sni_callback = lambda _socket, name, _context: names.append(name)

    assert "Host: llm.test:" in get("https://llm.test", tls)
    assert names == ["llm.test"]


def test_it_refuses_a_certificate_for_another_name(tls):
    with pytest.raises(httpx.ConnectError, match="mismatch"):
        get("https://other.test", tls)


def test_it_refuses_a_name_that_leads_to_a_private_address():
    with pytest.raises(AddressRefused, match="PULLSMITH_ALLOW_HOSTS"):
        get("https://unlisted.test")


def test_it_goes_through_the_operators_proxy(monkeypatch):
    def use_as_proxy(port):
        monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{port}")

    assert get("http://llm.test", on_port=use_as_proxy).startswith("GET http://llm.test:")
