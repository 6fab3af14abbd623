"""The OpenAPI document, as the server gives it."""

from functools import cache
from typing import NamedTuple

from django.test import Client

PREFIX = "/api/v1/workspaces/{slug}"


class Operation(NamedTuple):
    method: str
    path: str  # below the workspace
    details: dict

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def json_body(self):
        return self.details.get("requestBody", {}).get("content", {}).get("application/json")

    def parameters(self, place):
        return {one["name"] for one in self.details["parameters"] if one["in"] == place}


@cache
def document():
    return Client().get("/api/v1/openapi.json").json()


def operations():
    return [
        Operation(method.upper(), path.removeprefix(PREFIX), details)
        for path, methods in document()["paths"].items()
        for method, details in methods.items()
    ]
