"""Makes a request that is repeated under the same Idempotency-Key start its work only once."""

import json
from collections.abc import Callable
from typing import TypeVar

from django.db import IntegrityError
from django.db.models import Model, QuerySet
from django.utils.crypto import salted_hmac

from workspaces.errors import Conflict, Invalid

Row = TypeVar("Row", bound=Model)

LONGEST_KEY = 255


class KeyReused(Conflict):
    def __init__(self) -> None:
        super().__init__("This Idempotency-Key was used before, for a different request.")


def check_key(key: str) -> str:
    if len(key) > LONGEST_KEY or not key.isprintable():
        raise Invalid({"Idempotency-Key": f"Use at most {LONGEST_KEY} printable characters."})
    return key


def digest_of(request: object, salt: str) -> str:
    """It is keyed, because the request may hold secrets."""
    return salted_hmac(salt, json.dumps(request, sort_keys=True), algorithm="sha256").hexdigest()


def once(rows: QuerySet[Row], key: str, digest: str, start: Callable[[], Row]) -> Row:
    """Return the row that has this key, or else the one that `start` stores.

    `start` saves the `idempotency_key` and the `request_digest` in a transaction of its own.
    Of two requests at once, a constraint refuses the second, which then finds the first's row.
    """
    if earlier := _find(rows, key, digest):
        return earlier
    try:
        return start()
    except (IntegrityError, Conflict):
        if earlier := _find(rows, key, digest):
            return earlier
        raise


def _find(rows: QuerySet[Row], key: str, digest: str) -> Row | None:
    earlier = rows.filter(idempotency_key=key).first() if check_key(key) else None
    if earlier and earlier.serializable_value("request_digest") != digest:
        raise KeyReused
    return earlier
