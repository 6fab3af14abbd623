"""Reads a text file, however its author's editor saved it."""

import codecs

_MARKS = {
    # UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Unreadable(ValueError):
    """The message says what is wrong with a file, and where."""


def decode(data: bytes) -> str:
    encoding = _encoding_of(data)
    try:
        text = tidy(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = tidy(data[: error.start].decode(encoding)).count("\n") + 1
        raise Unreadable(f"Line {line} is not valid text. Save the file as UTF-8.") from None
    if "\0" in text:
        line = text.partition("\0")[0].count("\n") + 1
        raise Unreadable(f"Line {line} holds a NUL character. Save the file as plain text.")
    return text


def tidy(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte beside each Latin letter.
    zeros = "".join("x" if byte else "0" for byte in data[:4])
    return {"x0x0": "utf-16-le", "0x0x": "utf-16-be"}.get(zeros, "utf-8")
