"""Tells the operator where to go, once going there will work."""

import http.client
import socket
from contextlib import closing

from django import db
from django.conf import settings

from pullsmith.supervision.listener import local_address, local_url
from workspaces import onboarding


class Greeter:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._done = False

    def greet_when_ready(self) -> None:
        if self._done or not self._is_healthy():
            return
        try:
            print(self._greeting(), flush=True)
        except db.Error:
            return  # the watchdog reports outages, and we are asked again
        self._done = True

    def _greeting(self) -> str:
        lines = [f"Pullsmith is ready at {settings.PUBLIC_URL}"]
        if (url := local_url(self._listener)) != settings.PUBLIC_URL:
            lines.append(f"It listens on {url}")
        if link := onboarding.setup_link():
            lines.append(f"Create the first account: {link}")
        return "\n".join(lines)

    def _is_healthy(self) -> bool:
        host, port = local_address(self._listener)
        try:
            with closing(http.client.HTTPConnection(host, port, timeout=2)) as connection:
                connection.request("GET", "/healthz", headers={"Host": "localhost"})
                return connection.getresponse().status == http.HTTPStatus.OK
        except (OSError, http.client.HTTPException):
            return False
