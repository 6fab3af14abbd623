"""Colours the code in a diff."""

import functools
from pathlib import PurePosixPath

import pygments
from django.utils.safestring import mark_safe
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

from runs.views.run_page.diff import File, Line

# Lexers are regular expressions, and some take very long over a minified line.
_LONGEST_LINE = 500

_FORMATTER = HtmlFormatter(nowrap=True, classprefix="t-")


def highlight(file: File) -> None:
    """Replace the lines' text with safe HTML, where the language is known."""
    path = PurePosixPath(file.path)
    lexer = _lexer_for(f"any{path.suffix}") or _lexer_for(path.name)
    if lexer is None:
        return
    for hunk in file.hunks:
        # Each side is read on its own, because only then is it a piece of a real file.
        old = [line for line in hunk.lines if line.kind != "added"]
        new = [line for line in hunk.lines if line.kind != "removed"]
        for line, html in [*_coloured(old, lexer), *_coloured(new, lexer)]:
            line.text = mark_safe(html)


def _coloured(lines: list[Line], lexer: Lexer) -> list[tuple[Line, str]]:
    if any(len(line.text) > _LONGEST_LINE for line in lines):
        return []
    code = "".join(f"{line.text}\n" for line in lines)
    coloured = pygments.highlight(code, lexer, _FORMATTER).split("\n")[:-1]
    # A stray carriage return is a line break to Pygments, and would shift all that follows.
    return list(zip(lines, coloured, strict=True)) if len(coloured) == len(lines) else []


@functools.lru_cache(maxsize=256)
def _lexer_for(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found(stripnl=False) if found else None
