"""Encrypts secrets at rest. The newest key seals; any listed key opens."""

import base64
import functools
import hashlib
import hmac
import json
import secrets
from collections.abc import Mapping, Sequence

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from workspaces.errors import Conflict


class Unreadable(Conflict):
    code = "secret_unreadable"


_NO_KEY = (
    "A stored secret was encrypted with a key that is not in PULLSMITH_ENCRYPTION_KEYS. "
    "Put that key back in the list, or enter the secret again."
)


def seal(values: Mapping[str, str]) -> str:
    return _cipher().encrypt(json.dumps(dict(values)).encode()).decode() if values else ""


def unseal(sealed: str) -> dict[str, str]:
    try:
        return dict(json.loads(_cipher().decrypt(sealed))) if sealed else {}
    except InvalidToken:
        raise Unreadable(_NO_KEY) from None


def reseal(sealed: str, keys: Sequence[str]) -> str:
    try:
        return _cipher(keys).rotate(sealed).decode()
    except InvalidToken:
        raise Unreadable(_NO_KEY) from None


def fingerprint(key: str) -> str:
    """Tells keys apart, and may be stored beside what they seal."""
    return hmac.new(key.encode(), b"pullsmith fingerprint", "sha256").hexdigest()[:16]


def new_token(prefix: str) -> str:
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def digest(token: str) -> str:
    """What is stored of a token that we issued. It is random, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _cipher(keys: Sequence[str] = ()) -> MultiFernet:
    return _cipher_of(*(keys or settings.ENCRYPTION_KEYS))


@functools.lru_cache(maxsize=4)
def _cipher_of(*keys: str) -> MultiFernet:
    # Hashing lets the operator use any long random string, not only Fernet's own format.
    hashed = (hashlib.sha256(key.encode()).digest() for key in keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in hashed])
