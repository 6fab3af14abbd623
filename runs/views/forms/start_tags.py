"""The fields that ask for the values of <start.NAME> tags, for a block and for a workflow."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.utils.text import capfirst

from workspaces.views.forms import Text


def tag_fields(paths: Sequence[str], lists: Sequence[str] = ()) -> dict[str, forms.Field]:
    """With <start.issue.title>, <start.issue> is the object around it and has no field."""
    innermost = (one for one in paths if not any(other.startswith(f"{one}.") for other in paths))
    return {f"start.{path}": _field(path, is_list=path in lists) for path in innermost}


def input_of(answers: Mapping[str, Any]) -> dict[str, Any]:
    """The run's input, from those of a form's answers that belong to such fields."""
    values: dict[str, Any] = {"start": {}}
    for name, answer in answers.items():
        *parents, last = name.split(".")
        inner = values
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[last] = answer
    return dict(values["start"])


def _field(path: str, *, is_list: bool) -> forms.Field:
    return Text(
        label=capfirst(path.replace(".", " ").replace("_", " ")),
        help_text=f"Fills in <start.{path}>.{' One item on each line.' if is_list else ''}",
        widget=forms.Textarea({"rows": 4 if is_list or path == "input" else 1}),
    )
