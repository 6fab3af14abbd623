"""Reads a text file, however its author's editor saved it."""

import chardet

from pullsmith_wire.text import storable


class Unreadable(ValueError):
    """The message says what is wrong with a file, and where."""


def decode(data: bytes) -> str:
    if (encoding := _encoding_of(data)) is None:
        raise Unreadable("This is not a text file. Save it as plain text in UTF-8.")
    try:
        return _without_nul(tidy(data.decode(encoding)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"Line {line} is not valid text. Save the file as UTF-8.") from None


def decode_leniently(data: bytes) -> str:
    """For a repository's file, which may have been cut short and which nobody is there to mend."""
    return storable(tidy(data.decode(_encoding_of(data) or "utf-8", errors="replace")))


def tidy(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes) -> str | None:
    # The colour codes of a saved log would make it pass for binary.
    sample = data.replace(b"\x1b[", b"")
    return chardet.detect(sample, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]


def _without_nul(text: str) -> str:
    """PostgreSQL cannot store that character."""
    if "\0" in text:
        line = text.partition("\0")[0].count("\n") + 1
        raise Unreadable(f"Line {line} holds a NUL character. Save the file as plain text.")
    return text
