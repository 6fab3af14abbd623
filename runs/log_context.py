"""Which run the code at hand works for, so that every log line can say so."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from workspaces.redaction import Redactor


class Subject(NamedTuple):
    run_id: str
    redactor: Callable[[], Redactor]  # called only if something is logged


subject: ContextVar[Subject | None] = ContextVar("subject", default=None)


@contextmanager
def about(run_id: object, redactor: Callable[[], Redactor]) -> Iterator[None]:
    token = subject.set(Subject(str(run_id), redactor))
    try:
        yield
    finally:
        subject.reset(token)


def turn_to(run_id: object, redactor: Callable[[], Redactor]) -> None:
    """For a request, whose context ends with it. Django logs an error after the view has left."""
    subject.set(Subject(str(run_id), redactor))
