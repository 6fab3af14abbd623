"""Variables as the lines of a .env file, which is how the forms show and take them."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from dotenv.parser import Binding, parse_stream

_NEEDS_QUOTES = re.compile(r"""[\r\n]|\s#|^["'\s]|\s$""")
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r"})


def read_lines(text: str) -> dict[str, str]:
    """`dotenv_values` would drop a line that it cannot read. No refusal may quote one."""
    variables = {}
    for binding in bindings_in(text):
        if is_faulty(binding):
            raise ValueError(f"Write one NAME=value on each line. Line {_line_of(binding)} is not.")
        if binding.key is not None and binding.value is not None:
            variables[binding.key] = binding.value
    return variables


def write_lines(variables: Mapping[str, Any]) -> str:
    return "\n".join(f"{name}={_quoted(as_text(value))}" for name, value in variables.items())


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def bindings_in(text: str) -> Iterator[Binding]:
    return parse_stream(io.StringIO(text))


def is_faulty(binding: Binding) -> bool:
    if binding.key is None:
        return binding.error
    return binding.value is None or not is_name(binding.key)


def is_name(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text))


def _line_of(binding: Binding) -> int:
    """The parser counts the blank lines before a binding as its beginning."""
    text = binding.original.string
    return binding.original.line + text.removesuffix(text.lstrip()).count("\n")


def _quoted(value: str) -> str:
    return f'"{value.translate(_ESCAPES)}"' if _NEEDS_QUOTES.search(value) else value
