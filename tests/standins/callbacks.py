"""A service that takes signed callbacks, and checks them as the docs tell people to."""

import hashlib
import hmac
import json
import secrets
from collections import deque

from pullsmith_demo.server import Server


class Receiver(Server):
    def __init__(self):
        self.secret = secrets.token_hex(16)
        self.requests = []  # of (path, headers, payload), also those that it answered with an error
        self.statuses = deque()  # of the next answers; 200 once they run out
        super().__init__()

    def notifier(self, **changes):
        usual = {"kind": "callback", "url": f"{self.url}/hook?team=7", "secret": self.secret}
        return {"name": "Bot"} | usual | changes

    @property
    def payloads(self):
        """Each notification once, however often it came."""
        return list({payload["id"]: payload for _, _, payload in self.requests}.values())

    def handle(self, exchange):
        signature = hmac.new(self.secret.encode(), exchange.body, hashlib.sha256).hexdigest()
        if exchange.headers["X-Hub-Signature-256"] != f"sha256={signature}":
            return exchange.send(401, b"", {})
        self.requests.append((exchange.path, exchange.headers, json.loads(exchange.body)))
        status = self.statuses.popleft() if self.statuses else 200
        return exchange.send(status, b"a private page", {"Location": f"{self.url}/elsewhere"})
