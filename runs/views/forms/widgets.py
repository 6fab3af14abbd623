"""The kinds of field that settings need and Django lacks."""

from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.safestring import SafeString


class Picks(forms.MultipleChoiceField):
    """Boxes to tick. Whether a name exists is for the action to say."""

    widget = forms.CheckboxSelectMultiple

    def valid_value(self, value: Any) -> bool:
        return True


class PicksWithMore(forms.CheckboxSelectMultiple):
    """With a line for names that have no box."""

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self._placeholder = placeholder

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        boxed = dict(self.choices)
        more = ", ".join(one for one in value or [] if one not in boxed)
        line_attrs = {"placeholder": self._placeholder, "aria-label": self._placeholder}
        line = forms.TextInput(line_attrs).render(name, more)
        return format_html("{}{}", super().render(name, value, attrs, renderer), line)

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        boxed, names = dict(self.choices), list[str]()
        for value in super().value_from_datadict(data, files, name):
            names += [value] if value in boxed else map(str.strip, value.split(","))
        return list(dict.fromkeys(filter(None, names)))
