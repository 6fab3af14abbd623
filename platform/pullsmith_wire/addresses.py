"""The address rule, for every host that a user or the agent names.

Resolve once, refuse anything that is not public, and connect to the addresses that were checked.
"""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Resolver = Callable[[str, int], Awaitable[list[str]]]

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
USUAL_PORTS = {"http": 80, "https": 443}

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_IPV6_UNICAST = ipaddress.ip_network("2000::/3")
# Some versions of Python call parts of the first global. The second is Azure's host agent.
_NOT_PUBLIC = [ipaddress.ip_network("192.0.0.0/24"), ipaddress.ip_network("168.63.129.16/32")]


class AddressRefused(Exception):
    pass


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, scheme: str, authority: str) -> "Origin":
        host, port = split_host(authority)
        return cls(scheme, _normal(host), port or USUAL_PORTS[scheme])

    @classmethod
    def of_url(cls, url: str) -> "Origin":
        parts = urlsplit(url)
        return cls.of(parts.scheme, parts.netloc)

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def authority(self) -> str:
        """As in a URL, which leaves out the usual port."""
        return self.host_and_port.removesuffix(f":{USUAL_PORTS[self.scheme]}")


async def system_resolver(host: str, port: int) -> list[str]:
    if address := _literal(host):  # the system would say the same, from another thread
        return [str(address)]
    answers = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


@dataclass(frozen=True)
class AddressRule:
    exceptions: Sequence[str]
    setting: str  # where the operator lists the exceptions, for the refusal's wording
    resolver: Resolver = system_resolver

    def is_exception(self, host: str, port: int) -> bool:
        return any(matches(entry, host, port) for entry in self.exceptions)

    def check_spelling(self, host: str, port: int) -> None:
        """Refuse a host that needs no DNS to be known as not public."""
        name = _normal(host)
        if not _is_well_formed(name):
            raise AddressRefused(f"{host[:255]!r} is not a valid host name.")
        if self.is_exception(host, port):
            return
        address = _literal(name)
        if name.rpartition(".")[2] == "localhost" or (address and not is_public(address)):
            raise self._refusal(host)

    async def resolve(self, host: str, port: int, *, behind_proxy: bool = False) -> list[str]:
        """Return the addresses to connect to. Raises OSError if the name does not resolve."""
        self.check_spelling(host, port)
        try:
            addresses = await self.resolver(_normal(host), port)
        except UnicodeError:
            raise AddressRefused(f"{host} is not a valid host name.") from None
        except OSError:
            # In many company networks only the proxy can resolve outside names.
            if behind_proxy:
                return []
            raise
        public = all(is_public(ipaddress.ip_address(address)) for address in addresses)
        if not public and not self.is_exception(host, port):
            raise self._refusal(host)
        return addresses

    def _refusal(self, host: str) -> AddressRefused:
        return AddressRefused(
            f"{host} is not a public address. The operator can allow it in {self.setting}."
        )


def is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            return is_public(ipaddress.IPv4Address(address.packed[-4:]))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        return address in _IPV6_UNICAST and address.is_global and not address.teredo
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


def matches(entry: str, host: str, port: int) -> bool:
    """Whether `host`, `host:port` or `*.domain` covers this destination."""
    name, wanted_port = split_host(entry.strip())
    if wanted_port not in (None, port):
        return False
    name, host = _normal(name), _normal(host)
    return host.endswith(name[1:]) if name.startswith("*.") else host == name


def split_host(authority: str) -> tuple[str, int | None]:
    host, _, port = authority.rpartition(":")
    is_bare_ipv6 = ":" in host and not host.endswith("]")
    if host and port.isascii() and port.isdigit() and not is_bare_ipv6:
        return host.strip("[]"), int(port)
    return authority.strip("[]"), None


def proxy_for(scheme: str, host: str, port: int) -> str | None:
    """The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY prescribe."""
    address = _literal(host)
    if host == "localhost" or (address and address.is_loopback):
        return None
    from urllib.request import getproxies, proxy_bypass  # an eighth of a runner's start

    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(f"{host}:{port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _normal(host: str) -> str:
    return host.strip("[]").rstrip(".").lower()


def _is_well_formed(host: str) -> bool:
    """A resolver stops reading at NUL and a proxy at @, / or #, and each would see another host."""
    if ":" in host:
        return "%" not in host and isinstance(_literal(host), ipaddress.IPv6Address)
    return bool(re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*", host))


def _literal(host: str) -> Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        pass
    try:
        # The C library also reads 127.1, 0x7f000001 and 2130706433 as addresses.
        return ipaddress.IPv4Address(socket.inet_aton(host))
    except (OSError, ValueError):
        return None
