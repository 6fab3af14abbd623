"""Turns a file into passages: short enough to quote, and ending where the text itself pauses."""

import json
import re
import subprocess
import sys
import unicodedata
from collections.abc import Iterator

from pullsmith_wire.text import storable
from workspaces.models import Passage
from workspaces.text_files import Unreadable, decode, tidy

LARGEST_FILE = 20 * 1024**2
LONGEST_PASSAGE = 1200

_MOST_CHARACTERS = 2_000_000
_PDF_SECONDS = 60
_PAUSES = ("\n#", "\n\n", ". ", "\n", " ")  # from the best place to end a passage to the worst
_OTHER_FORMATS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")  # in a saved log


def passages_of(content: bytes | str) -> list[Passage]:
    """Of a file, or of text that was sent as such."""
    if len(content) > LARGEST_FILE:
        raise Unreadable(f"A file may have {LARGEST_FILE // 1024**2} MB at most.")
    if not content.strip():
        raise Unreadable("It is empty.")
    pages = _as_one_page(content) if isinstance(content, str) else _pages_of(content)
    if sum(map(len, pages.values())) > _MOST_CHARACTERS:
        raise Unreadable(f"It has over {_MOST_CHARACTERS:,} characters. Upload it in parts.")
    passages = [Passage(page=n, text=part) for n, text in pages.items() for part in _divide(text)]
    if not passages:
        raise Unreadable("It has no text. A scan needs text recognition (OCR) first.")
    return passages


def _pages_of(data: bytes) -> dict[int | None, str]:
    if data.lstrip().startswith(b"%PDF-"):
        # NFKC, because a PDF spells "fi" as one character.
        pages = enumerate(_read_pdf(data), 1)
        return {number: unicodedata.normalize("NFKC", storable(text)) for number, text in pages}
    if data.startswith(_OTHER_FORMATS):
        raise Unreadable("Only text, Markdown and PDF can be read. Export it as one of those.")
    return _as_one_page(decode(data))


def _as_one_page(text: str) -> dict[int | None, str]:
    return {None: unicodedata.normalize("NFC", _COLOUR_CODE.sub("", tidy(text)))}


def _read_pdf(data: bytes) -> list[str]:
    program = [sys.executable, "-P", "-m", "workspaces.documents.pdf"]
    try:
        done = subprocess.run(
            program, input=data, capture_output=True, timeout=_PDF_SECONDS, check=True
        )
    except subprocess.TimeoutExpired:
        raise Unreadable("This PDF takes too long to read. Upload it in parts.") from None
    except subprocess.CalledProcessError:
        raise Unreadable("This PDF is damaged or incomplete. Export it again.") from None
    result = json.loads(done.stdout)
    if "problem" in result:
        raise Unreadable(result["problem"])
    return list(result["pages"])


def _divide(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = _end_of_passage(text, start)
        if passage := text[start:end].strip():
            yield passage
        start = end


def _end_of_passage(text: str, start: int) -> int:
    latest = start + LONGEST_PASSAGE
    if latest >= len(text):
        return latest
    pauses = (text.rfind(pause, start + LONGEST_PASSAGE // 3, latest) for pause in _PAUSES)
    return next((position + 1 for position in pauses if position >= 0), latest)
