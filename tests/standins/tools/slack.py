"""Slack's `chat.postMessage` and `auth.test`. Nothing here was recorded from the live service."""

import json
import secrets
from dataclasses import dataclass, field

from pullsmith_demo.server import Server


@dataclass
class SlackApp:
    url: str
    scopes: str
    token: str = field(default_factory=lambda: f"xoxb-{secrets.token_hex(16)}")
    channels: tuple = ("#dev",)
    messages: list = field(default_factory=list)
    before_answering: object = None  # called once a message is posted

    def credential(self, **changes):
        usual = {"kind": "tool", "provider": "slack", "secret": self.token, "baseUrl": self.url}
        return {"name": "chat"} | usual | changes

    def post(self, message):
        if "chat:write" not in self.scopes.split(","):
            return {"ok": False, "error": "missing_scope", "needed": "chat:write"}
        if message["channel"] not in self.channels:
            return {"ok": False, "error": "channel_not_found"}
        self.messages.append(message)
        if self.before_answering:
            self.before_answering()
        return {"ok": True, "channel": "C0123456789", "ts": "1503435956.000247"}


class Slack(Server):
    def __init__(self, port=0):
        self._apps = {}
        super().__init__(port)

    def add_app(self, scopes="chat:write", **fields):
        app = SlackApp(f"{self.url}/api", scopes, **fields)
        self._apps[f"Bearer {app.token}"] = app
        return app

    def handle(self, exchange):
        """Slack answers 200 to nearly everything, and says in the body whether it went well."""
        app = self._apps.get(exchange.headers.get("Authorization"))
        headers = {"Content-Type": "application/json", "X-OAuth-Scopes": app.scopes if app else ""}
        exchange.send(200, json.dumps(_answer(app, exchange)).encode(), headers)


def _answer(app, exchange):
    if app is None:
        return {"ok": False, "error": "invalid_auth"}
    if exchange.path == "/api/auth.test":
        return {"ok": True, "team": "Acme", "user": "pullsmith"}
    if exchange.path == "/api/chat.postMessage":
        return app.post(json.loads(exchange.body))
    return {"ok": False, "error": "unknown_method"}
