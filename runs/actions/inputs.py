"""An input that is stored, such as a schedule's, may carry a secret into a variable."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from runs.actions.tags import fill_start_tags, has_tag
from runs.variables.hiding import Hidden, hide_input, hide_settings
from workspaces.errors import Invalid
from workspaces.redaction import Labelled


def hide_stored_input(
    run_input: Any, readers: Iterable[Mapping[str, Any]], known: Iterable[Labelled] = ()
) -> tuple[Any, Hidden]:
    """`readers` are the settings whose tags it will fill."""
    found = [one for settings in readers for one in _secrets_made_of(run_input, settings)]
    return hide_input(run_input, [*known, *found])


def _secrets_made_of(run_input: Any, settings: Mapping[str, Any]) -> Iterator[Labelled]:
    variables = settings.get("env")
    for name, value in variables.items() if isinstance(variables, dict) else ():
        with suppress(Invalid):  # A tag that has no value is refused when the run starts.
            if has_tag(value):
                filled, _ = fill_start_tags({"env": {name: value}}, run_input, ())
                yield from hide_settings(filled)[1].secrets
