"""PostgreSQL's advisory locks, which hold across all hosts."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

# Any 64-bit numbers that nobody else would pick.
SLOTS = int.from_bytes(b"ps:slots")
JOINING = int.from_bytes(b"ps:hosts")
BACKUP = int.from_bytes(b"ps:files")
MAIL = int.from_bytes(b"ps:mails")


@contextmanager
def exclusively(lock: int) -> Iterator[None]:
    """A transaction that runs alone among those that take this lock."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [lock])
        yield


def try_to_take(lock: int) -> bool:
    """Take it until the caller's transaction ends, unless another has it. This never waits."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [lock])
        return bool(cursor.fetchone()[0])


@contextmanager
def holding(lock: int) -> Iterator[None]:
    """Hold it without a transaction."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [lock])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [lock])


def is_held_elsewhere(lock: int) -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock_shared(%s)", [lock])
        return not cursor.fetchone()[0]
