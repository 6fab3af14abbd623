"""Reads and checks all of the cases, so that a mistake in the last costs no run."""

import re
from dataclasses import dataclass

from pullsmith.cli.evaluation.records import Record, read_records
from pullsmith_wire.text import storable
from workspaces.text_files import Unreadable, tidy

# Each field's names, without case, spaces or punctuation. Any other field is ignored.
_NAMES = {
    "name": "name",
    "task": "task",
    **dict.fromkeys(("commit", "basecommit", "sha"), "commit"),
    **dict.fromkeys(("verify", "verifycommand"), "verify"),
    **dict.fromkeys(("repo", "repository"), "repo"),
}
_REQUIRED = ("task", "commit", "verify")
_LONGEST = {"task": 200_000, "verify": 20_000}


@dataclass(frozen=True)
class Case:
    place: str
    task: str
    commit: str
    verify: str
    name: str = ""
    repo: str = ""  # blank: the block's


def read_cases(text: str) -> list[Case]:
    cases = list(map(_case_of, read_records(text, _is_header))) if text.strip() else []
    if not cases:
        raise Unreadable("There are no cases in it.")
    return cases


def _is_header(cells: list[str]) -> bool:
    return len({_field_for(cell) for cell in cells} & {*_REQUIRED}) >= 2


def _field_for(name: str) -> str | None:
    return _NAMES.get(re.sub(r"[\W_]", "", name).lower())


def _case_of(record: Record) -> Case:
    fields = _fields_of(record)
    if missing := [name for name in _REQUIRED if not fields.get(name)]:
        raise Unreadable(f"{record.place} has no `{missing[0]}`.")
    if not re.fullmatch(r"[0-9a-fA-F]{40}", commit := fields.pop("commit")):
        advice = "Give all 40 characters, as `git rev-parse` prints them."
        raise Unreadable(f"{record.place}: {commit[:50]!r} is not a full commit id. {advice}")
    return Case(record.place, commit=commit.lower(), **fields)


def _fields_of(record: Record) -> dict[str, str]:
    fields: dict[str, str] = {}
    for name, value in record.fields:
        if (field := _field_for(name)) is None or value is None:
            continue
        if field in fields:
            raise Unreadable(f"{record.place} gives `{field}` twice.")
        if not isinstance(value, str) or storable(value) != value:
            raise Unreadable(f"{record.place}: `{field}` must be plain text.")
        if len(value) > (longest := _LONGEST.get(field, 500)):
            raise Unreadable(f"{record.place}: keep `{field}` under {longest:,} characters.")
        fields[field] = tidy(value).strip()
    return fields
