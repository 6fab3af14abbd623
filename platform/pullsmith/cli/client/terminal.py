"""Prints text from tasks, repositories and agents so that a terminal shows it and obeys none."""

import json
import re
import sys
from typing import TextIO

# Control characters but tab and line feed, the overrides of text direction, and broken Unicode.
_ACTIVE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub Actions and Azure Pipelines take these in a job's output as commands.
_CI_COMMAND = re.compile(r"(?m)(^[^\S\n]*:)(?=:)|(#)(?=#(?:vso)?\[)")


def inert(text: str) -> str:
    text = _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return _CI_COMMAND.sub(r"\g<0> ", text)


def one_line(text: str, width: int) -> str:
    line = inert(" ".join(text.split()))
    return line if len(line) <= width else f"{line[: width - 3]}..."


def show(text: str) -> None:
    _write(sys.stdout, inert(text))


def show_json(data: object) -> None:
    _write(sys.stdout, json.dumps(data, indent=2).replace("##", "#\\u0023"))


def report(text: str) -> None:
    """Progress goes to standard error, which leaves standard output to the result."""
    _write(sys.stderr, inert(text))


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
