"""A real MCP server, built with the official SDK: a small ticket tracker behind bearer tokens."""

import contextvars
import secrets
import threading
from dataclasses import dataclass, field

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel
from starlette.responses import Response

from tests.support.team import eventually

_caller = contextvars.ContextVar("caller")


@dataclass
class Project:
    url: str
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    tickets: list = field(default_factory=list)

    def credential(self, **changes):
        usual = {"kind": "tool", "provider": "mcp", "secret": self.token, "baseUrl": self.url}
        return {"name": "tracker"} | usual | changes


class Ticket(BaseModel):
    """A model of its own, so that the tool's schema holds a reference."""

    title: str


def read_ticket(number: int) -> str:
    """Read a ticket."""
    tickets = _caller.get().tickets
    if not 1 <= number <= len(tickets):
        raise ToolError(f"There is no ticket {number}.")
    return tickets[number - 1]


def file_ticket(ticket: Ticket) -> str:
    """File a ticket."""
    _caller.get().tickets.append(ticket.title)
    return f"Filed ticket {len(_caller.get().tickets)}."


class Tracker:
    def __init__(self, port):
        self.url, self._projects = f"http://127.0.0.1:{port}/mcp", {}
        tools = MCPServer("tracker", log_level="ERROR")
        tools.tool(annotations=ToolAnnotations(read_only_hint=True))(read_ticket)
        tools.tool()(file_ticket)
        self._app = tools.streamable_http_app()
        config = uvicorn.Config(self._admit, port=port, interface="asgi3", log_config=None)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, daemon=True)

    def __enter__(self):
        self._thread.start()
        eventually(lambda: self._server.started)
        return self

    def __exit__(self, *exception):
        self._server.should_exit = True
        self._thread.join(10)

    def add_project(self, *tickets):
        project = Project(self.url, tickets=list(tickets))
        self._projects[f"Bearer {project.token}".encode()] = project
        return project

    async def _admit(self, scope, receive, send):
        project = self._projects.get(dict(scope.get("headers", ())).get(b"authorization"))
        _caller.set(project)
        is_admitted = project or scope["type"] == "lifespan"
        await (self._app if is_admitted else Response(status_code=401))(scope, receive, send)
