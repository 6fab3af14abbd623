"""Makes the name and the schema of somebody else's tool acceptable to every model provider."""

import hashlib
import itertools
import re
from collections.abc import Container
from typing import Any

_LONGEST_NAME = 64
_MOST_REFERENCES = 200  # each may hold others, so a small schema could unfold into a vast one


def tool_name(*parts: str, taken: Container[str]) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", "_".join(parts).lower()).strip("_")
    if len(name) <= _LONGEST_NAME and name not in taken:
        return name
    mark = hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
    return f"{name[: _LONGEST_NAME - len(mark) - 1]}_{mark}"


def parameters(schema: dict[str, Any]) -> dict[str, Any]:
    """A plain object with no references. The server still checks arguments against its own."""
    count = itertools.count()

    def unfold(node: Any, within: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [unfold(item, within) for item in node]
        if not isinstance(node, dict):
            return node
        if not isinstance(reference := node.get("$ref"), str):
            return {key: unfold(value, within) for key, value in node.items()}
        rest = {key: value for key, value in node.items() if key != "$ref"}
        ends_here = reference in within or next(count) >= _MOST_REFERENCES
        return unfold(
            rest if ends_here else _target(schema, reference) | rest, (*within, reference)
        )

    top = _target(schema, str(schema.get("$ref"))) | schema
    properties = unfold(top.get("properties") or {}, ())
    required = [name for name in top.get("required") or [] if name in properties]
    return {"type": "object", "properties": properties, "required": required}


def _target(schema: dict[str, Any], reference: str) -> dict[str, Any]:
    node: Any = schema if reference.startswith("#") else {}
    for step in reference.split("/")[1:]:
        node = node.get(step) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}
