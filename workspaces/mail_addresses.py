"""Mail servers and mailboxes, in the forms in which people write them."""

import re
from email.headerregistry import Address
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from pullsmith_wire.addresses import split_host

_TLS_PORT, _STARTTLS_PORT = 465, 587


class MailServer(NamedTuple):
    host: str
    port: int
    starts_with_tls: bool  # otherwise it is asked for, with STARTTLS

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'smtps' if self.starts_with_tls else 'smtp'}://{host}:{self.port}"


def parse_server(text: str) -> MailServer:
    """Understands `name`, `name:port`, `smtp://name:port` and `smtps://name:port`."""
    scheme, _, authority = text.lower().rstrip("/").rpartition("://")
    host, port = split_host(authority)
    if port is None:
        port = _TLS_PORT if scheme == "smtps" else _STARTTLS_PORT
    if scheme not in ("", "smtp", "smtps") or re.search(r"[@/\s]", host) or not 0 < port < 65536:
        raise ValueError("Give only the server's name and port, such as smtp.gmail.com:587.")
    return MailServer(host, port, scheme == "smtps" or port == _TLS_PORT)


def parse_mailbox(text: str) -> Address:
    """Understands `ann@example.com` and `Ann <ann@example.com>`, and only one of them."""
    named = re.fullmatch(r'"?([^<>"\r\n]*?)"? *<(.*)>', text)
    name, address = named.groups() if named else ("", text)
    try:
        validate_email(address)
        username, _, domain = address.rpartition("@")
        return Address(name, username, domain.encode("idna").decode())
    except (ValidationError, ValueError):
        raise ValueError(f"{text[:100]!r} is not one email address.") from None
