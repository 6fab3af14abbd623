"""Reads a SKILL.md: YAML front matter with a name and a description, then the instructions."""

import re
from typing import Any, NamedTuple

import yaml

from workspaces.text_files import Unreadable, tidy

_OPENING = re.compile(r"\s*---+[^\S\n]*\n")
_CLOSING = re.compile(r"^(?:---+|\.\.\.)[^\S\n]*$", re.MULTILINE)
_TITLE = re.compile(r"#{1,6}[^\S\n]+(.+)")
_LONGEST_FRONT_MATTER = 20_000  # PyYAML is slow


class SkillFile(NamedTuple):
    name: str  # blank if the file gives none
    description: str
    content: str


def read_skill(text: str) -> SkillFile:
    header, content = _split(tidy(text))
    if not content.strip():
        raise Unreadable("There are no instructions in it. They go below the front matter.")
    name = _text_in(header, "name") or _title_of(content)
    return SkillFile(name, _text_in(header, "description"), content.strip())


def _split(text: str) -> tuple[dict[str, Any], str]:
    opening = _OPENING.match(text)
    if opening is None:
        return {}, text
    line = opening[0].count("\n")
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        raise Unreadable(f"The front matter that starts on line {line} has no closing `---`.")
    # Padded, so that YAML's line numbers are the file's.
    return _load("\n" * line + text[opening.end() : closing.start()]), text[closing.end() :]


def _load(source: str) -> dict[str, Any]:
    if len(source) > _LONGEST_FRONT_MATTER:
        raise Unreadable(f"Keep the front matter under {_LONGEST_FRONT_MATTER:,} characters.")
    try:
        # This loader builds only text, lists and maps, so `name: no` and `name: 1.10` stay as is.
        header = yaml.load(source, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise Unreadable(_explain(error, source)) from None
    except RecursionError:
        raise Unreadable("The front matter is nested too deeply.") from None
    if not isinstance(header, dict):
        raise Unreadable("The front matter must be lines such as `name: testing`.")
    return {key.strip().lower(): value for key, value in header.items()}


def _explain(error: yaml.YAMLError, source: str) -> str:
    mark = getattr(error, "problem_mark", None)
    position = mark.index if mark else getattr(error, "position", 0)
    line = source.count("\n", 0, position) + 1
    problem = getattr(error, "problem", "it holds a control character")
    advice = "Indent with spaces, and put quotes around a value that holds a colon."
    return f"Line {line} is not valid YAML: {problem}. {advice}"


def _text_in(header: dict[str, Any], key: str) -> str:
    value = header.get(key, "")
    if not isinstance(value, str):
        raise Unreadable(f"`{key}` in the front matter must be text. Put quotes around it.")
    return value.strip()


def _title_of(content: str) -> str:
    title = _TITLE.match(content.lstrip())
    return " ".join(title[1].rstrip("# ").replace(",", " ").split()) if title else ""
