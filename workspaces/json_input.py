"""Reads the JSON that a person or a program sent."""

import json
import math
from typing import Any

from workspaces.errors import Invalid

DEEPEST_NESTING = 32


def read_object(text: str | bytes, field: str) -> dict[str, Any]:
    found = read_json(text, field)
    if not isinstance(found, dict):
        raise Invalid({field: "Send a JSON object."})
    return found


def read_json(text: str | bytes, field: str) -> Any:
    try:
        found = json.loads(text, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise _too_deep(field) from None
    except ValueError as error:
        raise Invalid({field: f"This is not JSON: {error}."}) from None
    if isinstance(found, dict | list) and _is_too_deep(found):
        raise _too_deep(field)
    return found


def _finite(text: str) -> float:
    # Python reads NaN and 1e999, which PostgreSQL's JSON cannot hold.
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _is_too_deep(found: dict[str, Any] | list[Any]) -> bool:
    level: list[Any] = [found]
    for _ in range(DEEPEST_NESTING):
        lists = (node.values() if isinstance(node, dict) else node for node in level)
        level = [item for items in lists for item in items if isinstance(item, dict | list)]
    return bool(level)


def _too_deep(field: str) -> Invalid:
    return Invalid({field: f"Nest at most {DEEPEST_NESTING} levels."})
