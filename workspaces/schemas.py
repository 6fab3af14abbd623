from typing import Any

from pydantic import BaseModel


def flat_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The model's JSON Schema with no references, to embed in OpenAPI or give to a model."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def flatten(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(flatten, node))
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
        return {
            key: flatten(value)
            for key, value in node.items()
            if key != "$ref" and not (key == "title" and isinstance(value, str))
        }

    return dict(flatten(schema))
