"""How pages word a block's settings."""

from django import template

from runs.models import Block
from runs.models.settings import DEFAULT_MODEL
from runs.modes import DEFAULT_MODE
from runs.views.forms.choices import FIXED
from runs.views.forms.fields import SCHEMAS, label_of, shown_values

register = template.Library()

_IN_THE_GIST = ("mode", "repo", "repoPath", "model")


@register.filter
def gist(block: Block) -> list[str]:
    """Its mode, where it works, and its model."""
    shown = {"mode": DEFAULT_MODE, "model": DEFAULT_MODEL, **shown_values(block.settings)}
    return [_worded(name, shown[name]) for name in _IN_THE_GIST if shown.get(name)]


@register.filter
def other_settings(block: Block) -> list[tuple[str, str]]:
    shown = shown_values(block.settings)
    names = [name for name in SCHEMAS if name in shown and name not in _IN_THE_GIST]
    worded = [(label_of(name), _worded(name, shown[name])) for name in names]
    secrets = [(label_of(name), "Saved, and never shown") for name in block.secret_names]
    return [(label, text) for label, text in worded if text] + secrets


def _worded(name: str, value: object) -> str:
    if isinstance(value, list):
        return ", ".join(_worded(name, item) for item in value)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return dict(FIXED.get(name, [])).get(str(value), str(value))
