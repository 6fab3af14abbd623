"""The HTTP proxy through which all of the agent's traffic leaves, if the policy lets it."""

from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus
from urllib.parse import urlsplit

import h11

from pullsmith_runner.net import http
from pullsmith_runner.tasks import first_of
from pullsmith_wire.addresses import (
    AddressRefused,
    AddressRule,
    Resolver,
    matches,
    proxy_for,
    split_host,
    system_resolver,
)
from pullsmith_wire.protocol import Network

_WEB_PORTS = (80, 443)
_MOST_REPORTS = 50
_REPLACED = (b"host", b"connection")


class Egress:
    """Refuses everything until it is given the run's policy."""

    def __init__(
        self, on_block: Callable[[str, str], None], resolver: Resolver = system_resolver
    ) -> None:
        self.policy = Network(any_public_host=False, hosts=[], exceptions=[])
        self._on_block = on_block
        self._resolver = resolver
        self._reported: set[str] = set()

    async def admit(self, host: str, port: int, *, behind_proxy: bool = False) -> list[str]:
        rule = AddressRule(
            self.policy["exceptions"], "PULLSMITH_SANDBOX_ALLOW_HOSTS", self._resolver
        )
        # The policy comes first, because even a DNS look-up would carry data out.
        if not (self._policy_admits(host, port) or rule.is_exception(host, port)):
            raise AddressRefused("The run's network setting does not include this host.")
        return await rule.resolve(host, port, behind_proxy=behind_proxy)

    async def serve(self, request: h11.Request, client: http.Exchange) -> None:
        is_tunnel, target = request.method == b"CONNECT", request.target.decode()
        if not (is_tunnel or target.startswith("http://")):
            client.refuse(HTTPStatus.BAD_REQUEST, "Use CONNECT, or an http:// address.")
            return
        host, named_port = split_host(target if is_tunnel else urlsplit(target).netloc)
        port = named_port or (443 if is_tunnel else 80)
        try:
            far = await (self._tunnel(host, port) if is_tunnel else self._ask(request, host, port))
        except AddressRefused as refusal:
            self._report(f"{host[:255]}:{port}", str(refusal))
            client.refuse(HTTPStatus.FORBIDDEN, f"Pullsmith blocked {host}. {refusal}")
            return
        except (*http.BROKEN, OverflowError) as error:
            client.refuse(HTTPStatus.BAD_GATEWAY, f"Could not reach {host}: {error!r}")
            return
        if is_tunnel:
            client.writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        upload = http.pipe(client.reader, far.writer) if is_tunnel else _upload(client, far)
        with closing(far.writer):
            await first_of(http.pipe(far.reader, client.writer), upload)

    def _policy_admits(self, host: str, port: int) -> bool:
        return self.policy["any_public_host"] or any(
            matches(entry, host, port) and (port in _WEB_PORTS or split_host(entry)[1])
            for entry in self.policy["hosts"]
        )

    async def _tunnel(self, host: str, port: int) -> http.Exchange:
        proxy = proxy_for("https", host, port)
        addresses = await self.admit(host, port, behind_proxy=bool(proxy))
        stream = await (http.tunnel(proxy, host, port) if proxy else _connect(addresses, port))
        return http.Exchange(h11.CLIENT, stream)

    async def _ask(self, request: h11.Request, host: str, port: int) -> http.Exchange:
        """Send the head of a plain request, under the name that was checked."""
        proxy = proxy_for("http", host, port)
        addresses = await self.admit(host, port, behind_proxy=bool(proxy))
        url = urlsplit(request.target)
        headers = [(b"host", url.netloc), *_end_to_end(request), (b"connection", b"close")]
        if proxy:
            stream, login = await http.connect_to_proxy(proxy)
            target, headers = request.target, headers + login
        else:
            stream = await _connect(addresses, port)
            target = url._replace(scheme=b"", netloc=b"", path=url.path or b"/").geturl()
        far = http.Exchange(h11.CLIENT, stream)
        onward = h11.Request(method=request.method, target=target, headers=headers)
        far.send_as_version(onward, request.http_version)
        return far

    def _report(self, destination: str, reason: str) -> None:
        if destination not in self._reported and len(self._reported) < _MOST_REPORTS:
            self._reported.add(destination)
            self._on_block(destination, reason)


async def _connect(addresses: list[str], port: int) -> http.Stream:
    for address in addresses[:-1]:
        with suppress(OSError):
            return await http.connect(address, port)
    return await http.connect(addresses[-1], port)


def _end_to_end(request: h11.Request) -> http.Headers:
    kept = ((name, value) for name, value in request.headers if name not in _REPLACED)
    return [(name, value) for name, value in kept if not name.startswith(b"proxy-")]


async def _upload(client: http.Exchange, far: http.Exchange) -> None:
    # One request and no more: a company's proxy would take a second one, unchecked, anywhere.
    await far.send_body(client.read_body())
    await client.wait_for_hangup()
