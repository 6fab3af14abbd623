"""Opens a connection whose host key is known beforehand, and says plainly why one fails."""

import asyncio
import os
import re
import textwrap
from typing import Any

import asyncssh

from pullsmith_runner.failures import Failed
from pullsmith_wire.protocol import SshLogin, SshTarget

_SECONDS = 15
_ARMOUR = re.compile(r"(-----BEGIN [A-Z0-9 ]+-----)(.*?)(-----END [A-Z0-9 ]+-----)", re.DOTALL)
_PEM_HEADER = re.compile(r"(Proc-Type|DEK-Info):\s*(\S+)")
_MISTAKES = {
    r"^PuTTY-User-Key-File": "Export it from PuTTYgen as an OpenSSH key.",
    r"^\s*(ssh|ecdsa)-|BEGIN .*PUBLIC KEY": "That is the public half.",
    r"": "Paste all of it, from its BEGIN line to its END line.",
}

# The worker's own SSH set-up must play no part.
_OPTIONS: dict[str, Any] = {"config": None, "agent_path": None, "gss_host": None}


class HostKeyChanged(Failed):
    def __init__(self, host: str) -> None:
        super().__init__(
            "host_key_changed",
            f"{host} shows another host key than before, so nothing was sent to it. If the machine "
            "was reinstalled, an admin can accept the new key.",
        )


async def fetch_host_key(host: str, address: str, port: int) -> str:
    try:
        async with asyncio.timeout(_SECONDS):
            key = await asyncssh.get_server_host_key(address, port, config=None)
    except (OSError, asyncssh.Error) as error:
        raise _unreachable(host, port, error) from None
    if key is None:
        raise Failed("ssh_unreachable", f"{host} showed no host key.")
    return key.export_public_key().decode().strip()


def fingerprint(public_key: str) -> str:
    return asyncssh.import_public_key(public_key).get_fingerprint()


async def connect(target: SshTarget, login: SshLogin) -> asyncssh.SSHClientConnection:
    key = (
        read_private_key(login["private_key"], login["passphrase"])
        if login["private_key"]
        else None
    )
    try:
        return await asyncssh.connect(
            target["address"],
            target["port"],
            username=target["username"],
            password=login["password"] or None,
            client_keys=[key] if key else None,
            known_hosts=([asyncssh.import_public_key(target["host_key"])], [], []),
            connect_timeout=2 * _SECONDS,
            keepalive_interval=_SECONDS,
            **_OPTIONS,
        )
    except (asyncssh.HostKeyNotVerifiable, asyncssh.KeyExchangeFailed):
        raise HostKeyChanged(target["host"]) from None
    except asyncssh.PermissionDenied:
        what = "key" if key else "password"
        message = f"{target['host']} does not accept this {what} for the user {target['username']}."
        raise Failed("ssh_login_refused", message) from None
    except (OSError, asyncssh.Error) as error:
        raise _unreachable(target["host"], target["port"], error) from None


def read_private_key(pasted: str, passphrase: str) -> asyncssh.SSHKey:
    try:
        return asyncssh.import_private_key(_rewrapped(pasted), passphrase or None)
    except ValueError as error:
        said = str(error).lower()
    if "passphrase must be specified" in said:
        raise Failed("ssh_passphrase", "This key is encrypted. Give its passphrase.")
    if passphrase and ("passphrase" in said or "decrypt" in said or "ENCRYPTED" in pasted):
        raise Failed("ssh_passphrase", "The passphrase does not open this key.")
    hint = next(hint for sign, hint in _MISTAKES.items() if re.search(sign, pasted))
    raise Failed("ssh_key", f"This is not a private key in OpenSSH or PEM form. {hint}")


def _rewrapped(pasted: str) -> str:
    """Pasting turns a key's line breaks into CRLF, spaces or a written-out backslash-n."""
    found = _ARMOUR.search(pasted.replace("\\r", " ").replace("\\n", " "))
    if found is None:
        return pasted
    headers = [f"{name}: {value}" for name, value in _PEM_HEADER.findall(found[2])]
    body = textwrap.wrap("".join(_PEM_HEADER.sub("", found[2]).split()), 64)
    return "\n".join([found[1], *headers, *([""] if headers else []), *body, found[3], ""])


def _unreachable(host: str, port: int, error: Exception) -> Failed:
    cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)
    return Failed(
        "ssh_unreachable",
        f"Could not reach {host} on port {port}: {cause or 'no answer'}. Check the port, and that "
        "the machine and its tunnel are up.",
    )
