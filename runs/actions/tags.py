"""Fills tags into settings: <start.input>, and in a workflow <STEP.output> and <loop.item>."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from runs.models.settings import Settings
from runs.reports.outputs import Outputs
from workspaces.errors import Invalid
from workspaces.validation import parse

START, LOOP = "start", "loop"
LOOP_VALUES = ("item", "index")
STEP_VALUES = (
    *("output", "json", "status", "url"),
    *(field.alias or name for name, field in Outputs.model_fields.items()),
)

MOST_FILLED_IN = 400_000  # characters, which is more than all valid settings hold together

_TAG = re.compile(r"<([a-z][a-z0-9_-]*)\.([\w-]+(?:\.[\w-]+)*)>")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")

_COMMANDS = ("setupCommand", "verifyCommand")
_MOST_TAGS_IN_A_COMMAND = 100

# After any of these, bash reads quotes differently, or takes even quoted text for arithmetic.
_OTHER_RULES = re.compile(r"<<|`|\$['(\[]|\$\{(?!\w+\})|\(\(|\[\[|[\\$]\Z")
_SUBSCRIPT = re.compile(r"\w\[")
_QUOTING = re.compile(
    r"""\\. | '[^']*' | "(?:\\.|[^"\\])*" | (?P<open>['"]).*
    | \#[^\n'"\\]*(?:\n | (?P<open_comment>['"\\]|\Z))""",
    re.DOTALL | re.VERBOSE,
)
_MISPLACED = (
    "A tag cannot follow <<, `, $(, $', ${…:, ((, [[ or a backslash, nor stand in a comment or "
    "after one that has a quote. Pass it through `env`."
)


class Tag(NamedTuple):
    source: str
    path: list[str]

    @classmethod
    def of(cls, text: str) -> "Tag":
        source, *path = text[1:-1].split(".")
        return cls(source, path)

    def __str__(self) -> str:
        return f"<{'.'.join([self.source, *self.path])}>"

    def is_meant(self, steps: Collection[str] | None) -> bool:
        """Code has such text too, as in <motion.div>. `steps` is None outside a workflow."""
        if self.source == START or self.source in (steps or ()):
            return True
        if self.source == LOOP:
            return steps is not None or self.path[0] in LOOP_VALUES
        return self.path[0] == "output" if steps is None else self.path[0] in STEP_VALUES

    def look_up(self, setting: str, run_input: Any, values: Mapping[str, Any] | None) -> Any:
        if self.source == START:
            has_own_input = isinstance(run_input, dict) and "input" in run_input
            is_whole = self.path == ["input"] and not has_own_input
            found, holder = _follow([] if is_whole else self.path, run_input), "The run's input"
        elif values is None:
            raise Invalid({setting: f"{self} has a value only in a workflow."})
        else:
            found = _follow(self.path, values.get(self.source))
            holder = "The item" if self.source == LOOP else f"Step {self.source}"
        if found is None:
            raise Invalid({setting: f"{holder} has no value for {self}."})
        return found


def has_tag(value: Any) -> bool:
    return any(find_tags(value, steps=()))


def input_paths(value: Any) -> list[str]:
    """The NAME of each <start.NAME>, once, in order."""
    asked = (".".join(tag.path) for tag in find_tags(value, None) if tag.source == START)
    return list(dict.fromkeys(asked))


def is_one_tag(value: Any) -> bool:
    return isinstance(value, str) and bool(_TAG.fullmatch(value))


def find_tags(value: Any, steps: Collection[str] | None) -> Iterator[Tag]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from find_tags(item, steps)
    elif isinstance(value, str):
        found = (Tag.of(match[0]) for match in _TAG.finditer(value))
        yield from (tag for tag in found if tag.is_meant(steps))


def fill_tags(
    settings: Mapping[str, Any], run_input: Any, values: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """One pass: a value that itself looks like a tag stays as it is.

    In a workflow, `values` holds those of the earlier steps and of the loop, by their names.
    """
    return _fill_all(settings, values, lambda name, tag: tag.look_up(name, run_input, values))


def fill_start_tags(
    settings: Mapping[str, Any], run_input: Any, steps: Collection[str]
) -> tuple[dict[str, Any], set[str]]:
    """For a step that is yet to come. Also returns the settings that had to get a placeholder."""
    unknown = set()

    def look_up(setting: str, tag: Tag) -> Any:
        if tag.source == START:
            return tag.look_up(setting, run_input, {})
        unknown.add(setting)
        return "1"

    return _fill_all(settings, steps, look_up), unknown


_LookUp = Callable[[str, Tag], Any]


def _fill_all(
    settings: Mapping[str, Any], steps: Collection[str] | None, look_up: _LookUp
) -> dict[str, Any]:
    if isinstance(lines := settings.get("env"), str):
        # Split into variables first, or a line break in a value would start another.
        settings = {**settings, "env": parse(Settings, {"env": lines}).env}
    filler = _Filler(steps, look_up)
    return {name: filler.fill(name, value) for name, value in settings.items()}


@dataclass
class _Filler:
    """Counts what it puts in, so that text which would grow too large is never put together."""

    steps: Collection[str] | None
    look_up: _LookUp
    room: int = MOST_FILLED_IN

    def fill(self, setting: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(setting, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(setting, item) for item in value]
        if not isinstance(value, str):
            return value
        if setting in _COMMANDS:
            _check_command(setting, value, self.steps)
        return _TAG.sub(partial(self._replace, setting), value)

    def _replace(self, setting: str, match: re.Match[str]) -> str:
        if not (tag := Tag.of(match[0])).is_meant(self.steps):
            return match[0]
        found = self.look_up(setting, tag)
        text = found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)
        self.room -= len(text)
        if self.room < 0:
            raise Invalid({setting: f"Tags may put in {MOST_FILLED_IN:,} characters in all."})
        if setting in _COMMANDS:
            return _quote(setting, text, match.string[: match.start()])
        return text


def _check_command(setting: str, command: str, steps: Collection[str] | None) -> None:
    """Quoting reads the command again for each tag, so both are bounded beforehand."""
    parse(Settings, {setting: command})
    if len(list(find_tags(command, steps))) > _MOST_TAGS_IN_A_COMMAND:
        raise Invalid({setting: f"A command may have {_MOST_TAGS_IN_A_COMMAND} tags at most."})


def _quote(setting: str, text: str, before: str) -> str:
    """Make the text one inert word for the shell, also where the tag stands inside quotes."""
    tokens = list(_QUOTING.finditer(before))
    in_comment = any(token["open_comment"] is not None for token in tokens)
    in_subscript = _SUBSCRIPT.search(before.rpartition("]")[2])
    if in_comment or in_subscript or _OTHER_RULES.search(before):
        raise Invalid({setting: _MISPLACED})
    still_open = next((token["open"] for token in tokens if token["open"]), "")
    # Not shlex.quote: it leaves a plain word bare, which would lengthen the name in $x<start.y>.
    escaped = text.replace("'", r"'\''")
    return f"{still_open}'{escaped}'{still_open}"


def _follow(path: list[str], found: Any) -> Any:
    for name in path:
        if isinstance(found, list) and _INDEX.fullmatch(name) and int(name) < len(found):
            found = found[int(name)]
        else:
            found = found.get(name) if isinstance(found, dict) else None
    return found
