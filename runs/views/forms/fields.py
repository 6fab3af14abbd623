"""Makes a form field of a setting, going by its schema."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.text import camel_case_to_spaces, capfirst

from runs.actions.tags import has_tag
from runs.models.env_lines import write_lines
from runs.models.settings import SECRET_NAMES, Secrets, Settings
from runs.variables.typed import lines_without_secrets
from runs.views.forms.choices import FIXED, Choices
from runs.views.forms.layout import Entry, entry_of
from runs.views.forms.widgets import Picks, PicksWithMore
from workspaces.schemas import flat_schema
from workspaces.views.forms import SecretArea, SecretInput, Text

Schema = dict[str, Any]

_ON_OR_OFF = [("", "Default"), ("true", "On"), ("false", "Off")]
_TICKED = ("skills", "tools", "requireApproval")


class Variables(Text):
    def bound_data(self, data: Any, initial: Any) -> str:
        return lines_without_secrets(data or "")


def _without_null(schema: Schema) -> Schema:
    return {**schema.get("anyOf", [{}])[0], **schema}


SCHEMAS = {
    name: _without_null(schema)
    for model in (Settings, Secrets)
    for name, schema in flat_schema(model)["properties"].items()
}


def label_of(name: str) -> str:
    return entry_of(name).label or capfirst(camel_case_to_spaces(name))


def shown_values(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as their fields hold them."""
    shown = {name: _shown(name, value) for name, value in settings.items()}
    if owner := shown.pop("owner", ""):
        shown["repo"] = f"{owner}/{shown.get('repo', '')}"
    return shown


def field_for(name: str, choices: Choices | None, value: Any = None) -> forms.Field:
    """`choices` take the place of the schema's. Whatever `value` is, the field can hold it."""
    schema, entry = SCHEMAS[name], entry_of(name)
    options: dict[str, Any] = {
        "label": label_of(name),
        "help_text": entry.hint or schema.get("description", ""),
        "initial": _shown(name, schema.get("default") or None),
        "required": False,
    }
    if schema.get("type") == "boolean" and not has_tag(value):
        if schema.get("default") is None:
            return forms.ChoiceField(choices=_ON_OR_OFF, **options)
        return forms.BooleanField(**options)
    if name in _TICKED:
        widget = PicksWithMore(entry.placeholder) if entry.placeholder else None
        return Picks(choices=_including(name, choices or [], value or []), widget=widget, **options)
    if choices := choices or _listed_in(schema):
        return forms.ChoiceField(choices=_including(name, choices, [value]), **options)
    if name == "env":
        return Variables(widget=_widget(name, entry), **options)
    # The spaces around a password are part of it.
    return Text(widget=_widget(name, entry), strip=name not in SECRET_NAMES, **options)


def _shown(name: str, value: Any) -> Any:
    if name in _TICKED:
        return [value] if isinstance(value, str) else value
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, dict):
        return write_lines(value)
    if isinstance(value, bool):
        return str(value).lower() if SCHEMAS[name].get("default") is None else value
    return value if value is None else str(value)


def _including(name: str, choices: Choices, values: list[Any]) -> Choices:
    """A block may name a tag, or something that is gone. Opening it must not change that."""
    offered, labels = dict(choices), dict(FIXED.get(name, []))
    return [*choices, *((v, labels.get(v, v)) for v in values if v and v not in offered)]


def _listed_in(schema: Schema) -> Choices:
    values = [(value, capfirst(value.replace("_", " "))) for value in schema.get("enum", [])]
    return [("", "Default"), *values] if values and not schema.get("default") else values


def _widget(name: str, entry: Entry) -> forms.Widget:
    if name in SECRET_NAMES:
        return SecretArea() if entry.rows > 1 else SecretInput()
    attributes = {"placeholder": entry.placeholder} if entry.placeholder else {}
    if entry.rows > 1:
        return forms.Textarea({**attributes, "rows": entry.rows})
    # Also for numbers: a number input would take neither a tag nor a pull request's address.
    return forms.TextInput({**attributes, "autocapitalize": "off", "spellcheck": "false"})
