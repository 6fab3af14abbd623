"""The API without a server, for tests that the database rolls back."""

import json
from functools import partialmethod

from django.test import Client

from tests.support.team import make_member
from workspaces.actions.tokens import create_token


class Api:
    def __init__(self, actor):
        self.actor, self.workspace = actor, actor.workspace
        self.token, self.secret = create_token(actor, name="test")

    def as_a(self, role):
        return Api(make_member(self.workspace, role))

    def request(self, method, path, body=None, headers=None):
        """A body of bytes is sent as it is."""
        return Client().generic(
            method,
            f"/api/v1/workspaces/{self.workspace.slug}{path}",
            body if isinstance(body, bytes) else _as_json(body),
            content_type="application/json",
            headers={"Authorization": f"Bearer {self.secret}", **(headers or {})},
        )

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    patch = partialmethod(request, "PATCH")
    delete = partialmethod(request, "DELETE")

    def create(self, path, body):
        reply = self.post(path, body)
        assert reply.status_code in (201, 202), reply.text
        return reply.json()


def _as_json(body):
    return "" if body is None else json.dumps(body)


def problems(reply, status=422):
    """The fields that a refusal names, once its status and shape are checked."""
    assert reply.status_code == status, reply.text
    assert set(reply.json()) == {"code", "message", "fields"}
    assert reply.json()["message"]
    return reply.json()["fields"]
