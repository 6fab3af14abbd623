"""Request bodies go to the actions as they are, so that every way in gets the same checks."""

from typing import Any

from django.http import HttpRequest
from pydantic import BaseModel

from workspaces.json_input import read_object
from workspaces.schemas import flat_schema


def body_of(request: HttpRequest) -> dict[str, Any]:
    return read_object(request.body, "body")


def takes(
    schema: type[BaseModel], example: dict[str, Any], *, required: bool = True
) -> dict[str, Any]:
    """Describes an operation's body in the OpenAPI document."""
    content = {"application/json": {"schema": flat_schema(schema), "example": example}}
    return {"requestBody": {"required": required, "content": content}}
