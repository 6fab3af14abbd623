"""For actions that race with others over a row."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError, transaction
from django.db.models import Model

from workspaces.errors import Conflict, NotFound


def lock(row: Model) -> None:
    """Hold the row until the transaction ends, and read it again: it may have changed or gone."""
    try:
        row.refresh_from_db(from_queryset=type(row)._default_manager.select_for_update(no_key=True))
    except ObjectDoesNotExist:
        raise NotFound(f"There is no such {row._meta.verbose_name}.") from None


@contextmanager
def unique(field: str, message: str) -> Iterator[None]:
    """Turn the violation of a unique constraint into a refusal that names the field."""
    try:
        with transaction.atomic():
            yield
    except IntegrityError as error:
        raise Conflict(message, fields={field: message}) from error
