"""Splits JSON, JSON Lines or CSV into records, each with its place in the file."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from workspaces.text_files import Unreadable

_DELIMITERS = ",;\t|"
_SPACE = re.compile(r"\s*")


class Record(NamedTuple):
    place: str
    fields: list[tuple[str, Any]]  # not a dict, which would hide a name that is given twice


class _Object(list[tuple[str, Any]]):
    """A JSON object, as its pairs."""


def read_records(text: str, is_header: Callable[[list[str]], bool]) -> list[Record]:
    """The content tells the format, because standard input has no file name."""
    if text.lstrip().startswith(("[", "{")):
        return list(_json_records(text))
    return list(_table_records(text, is_header))


def _json_records(text: str) -> Iterator[Record]:
    for line, value in _json_values(text):
        if isinstance(value, _Object):
            value = dict(value).get("cases", value)
        if type(value) is list:
            yield from (_record(f"Case {number}", item) for number, item in enumerate(value, 1))
        else:
            yield _record(f"Line {line}", value)


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    decoder, end = json.JSONDecoder(object_pairs_hook=_Object, parse_int=str), 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line = text.count("\n", 0, start) + 1
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"Line {error.lineno}, column {error.colno}"
            raise Unreadable(f"{place} is not valid JSON: {error.msg}.") from None
        except RecursionError:
            raise Unreadable(f"Line {line} is nested too deeply.") from None
        yield line, value


def _record(place: str, value: Any) -> Record:
    if not isinstance(value, _Object):
        raise Unreadable(f"{place} must be an object with a task, a commit and a verify command.")
    return Record(place, value)


def _table_records(text: str, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    lines = io.StringIO(text).readlines()
    start, delimiter = _find_header(lines, is_header)
    (_, header), *rows = _rows(lines, start, delimiter)
    for line, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            advice = f"Put quotes around a cell that holds {delimiter!r}."
            raise Unreadable(f"Line {line} has more cells than the header. {advice}")
        if any(cell.strip() for cell in cells) and cells != header:
            yield Record(f"Line {line}", list(zip(header, cells, strict=False)))


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str]:
    """A spreadsheet may put a title or `sep=;` above it."""
    for index, line in enumerate(lines[:20]):
        for delimiter in _DELIMITERS:
            if is_header(line.split(delimiter)):
                return index, delimiter
    raise Unreadable("It is neither JSON nor a table with the columns task, commit and verify.")


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(2**30)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"Line {line} has a quote out of place: {error}.") from None
