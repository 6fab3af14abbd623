"""The HTTP proxy through which all of the agent's traffic leaves, if the policy lets it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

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

    async def serve(
        self, head: http.Head, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        is_tunnel = head.start[0] == "CONNECT"
        if not (is_tunnel or head.start[1].startswith("http://")):
            http.answer(writer, HTTPStatus.BAD_REQUEST, "Use CONNECT, or an http:// address.")
            return
        host, named_port = split_host(
            head.start[1] if is_tunnel else urlsplit(head.start[1]).netloc
        )
        port = named_port or (443 if is_tunnel else 80)
        try:
            far_reader, far_writer = await self._open(head, host, port)
        except AddressRefused as refusal:
            self._report(f"{host[:255]}:{port}", str(refusal))
            http.answer(writer, HTTPStatus.FORBIDDEN, f"Pullsmith blocked {host}. {refusal}")
            return
        except (*http.BROKEN, OverflowError) as error:
            http.answer(writer, HTTPStatus.BAD_GATEWAY, f"Could not reach {host}: {error!r}")
            return
        if is_tunnel:
            writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        try:
            await first_of(http.pipe(far_reader, writer), _upload(head, reader, far_writer))
        finally:
            far_writer.close()

    def _policy_admits(self, host: str, port: int) -> bool:
        return self.policy["any_public_host"] or any(
            matches(entry, host, port) and (port in _WEB_PORTS or split_host(entry)[1])
            for entry in self.policy["hosts"]
        )

    async def _open(self, head: http.Head, host: str, port: int) -> http.Stream:
        is_tunnel = head.start[0] == "CONNECT"
        proxy = proxy_for("https" if is_tunnel else "http", host, port)
        addresses = await self.admit(host, port, behind_proxy=bool(proxy))
        if is_tunnel:
            return await (http.tunnel(proxy, host, port) if proxy else _connect(addresses, port))
        method, target, version = head.start
        url = urlsplit(target)
        headers = {n: value for n, value in head.headers.items() if not n.startswith("proxy-")}
        headers |= {"host": url.netloc, "connection": "close"}
        if proxy:
            stream, login = await http.connect_to_proxy(proxy)
            headers |= login
        else:
            stream = await _connect(addresses, port)
            target = url._replace(scheme="", netloc="", path=url.path or "/").geturl()
        stream[1].write(http.Head((method, target, version), headers).encode())
        return stream

    def _report(self, destination: str, reason: str) -> None:
        if destination not in self._reported and len(self._reported) < _MOST_REPORTS:
            self._reported.add(destination)
            self._on_block(destination, reason)


async def _connect(addresses: list[str], port: int) -> http.Stream:
    for address in addresses[:-1]:
        with suppress(OSError):
            return await http.connect(address, port)
    return await http.connect(addresses[-1], port)


async def _upload(head: http.Head, reader: asyncio.StreamReader, far: asyncio.StreamWriter) -> None:
    if head.start[0] == "CONNECT":
        await http.pipe(reader, far)
        return
    # One request and no more: a company's proxy would take a second one, unchecked, anywhere.
    await http.write_body(head, http.read_body(head, reader), far)
    while await reader.read(http.CHUNK):
        pass
