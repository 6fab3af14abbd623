"""Seals every stored secret anew. A column holds one if its name is, or ends in, `sealed`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.db import transaction
from django.db.models import Model, QuerySet

from workspaces.credentials.sealing import Unreadable, reseal

Renew = Callable[[Any], Any]


@dataclass
class Outcome:
    resealed: int = 0
    unreadable: list[str] = field(default_factory=list)


def reseal_all(keys: Sequence[str]) -> Outcome:
    """Seal with the first key. It is safe to repeat, and to run while the install is used."""
    outcome, renew = Outcome(), partial(reseal, keys=keys)
    for model, column in sealed_columns():
        _reseal_column(model, column, renew, outcome)
    _reseal_column(Authenticator, "data", partial(_renew_authenticator, renew), outcome)
    return outcome


def sealed_columns() -> Iterator[tuple[type[Model], str]]:
    for model in apps.get_models():
        for column in model._meta.local_concrete_fields:
            if column.name.endswith("sealed"):
                yield model, column.name


def _reseal_column(model: type[Model], column: str, renew: Renew, outcome: Outcome) -> None:
    rows = model._base_manager
    for pk in rows.exclude(**{column: ""}).values_list("pk", flat=True):
        try:
            outcome.resealed += _reseal_row(rows.filter(pk=pk), column, renew)
        except Unreadable:
            outcome.unreadable.append(f"the {model._meta.verbose_name} {pk}")


@transaction.atomic
def _reseal_row(row: QuerySet[Any], column: str, renew: Renew) -> int:
    """The row is locked, or a change to its secret at the same moment would be undone."""
    value = row.order_by().select_for_update(no_key=True).values_list(column, flat=True).first()
    return row.update(**{column: renew(value)}) if value else 0


def _renew_authenticator(renew: Renew, data: dict[str, Any]) -> dict[str, Any]:
    """allauth keeps a TOTP's `secret`, and the `seed` of the recovery codes."""
    return data | {name: renew(data[name]) for name in ("secret", "seed") if name in data}
