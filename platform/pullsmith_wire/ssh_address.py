"""An SSH destination, in the forms in which people paste it."""

import re
from typing import NamedTuple

from pullsmith_wire.addresses import split_host

_COMMAND = re.compile(r"ssh\s+(?:-p\s*(?P<before>\d+)\s+)?(?P<rest>\S+)(?:\s+-p\s*(?P<after>\d+))?")


class Target(NamedTuple):
    username: str
    host: str
    port: int | None


def parse_target(text: str) -> Target:
    """Understands `name`, `user@name:port`, `tcp://name:port` and `ssh -p port user@name`."""
    text, option = text.strip(), None
    if command := _COMMAND.fullmatch(text):
        text, option = command["rest"], command["before"] or command["after"]
    username, _, authority = re.sub(r"(?i)^(ssh|tcp)://", "", text).rstrip("/").rpartition("@")
    host, port = split_host(authority.lower())
    port = int(option) if option else port
    is_host = re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,252}|[0-9a-f.]*(:[0-9a-f.]*){2,7}", host)
    if not is_host or re.search(r"[\s:/]", username) or not (port is None or 0 < port < 65536):
        raise ValueError("Give a host name, or user@name:port. Leave the password out.")
    return Target(username, host.rstrip("."), port)
