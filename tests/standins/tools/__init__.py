"""The far side of the workspace's tools: Slack, a mail server and an MCP server."""

from contextlib import ExitStack
from functools import cached_property

from tests.standins.tools.ports import reserved_port
from tests.standins.tools.slack import Slack


class ToolServers:
    """Has its addresses from the outset. Each server starts when a test first asks for it."""

    def __init__(self):
        self._running = ExitStack()
        self._ports = {
            name: self._running.enter_context(reserved_port()) for name in ("slack", "mail", "mcp")
        }
        self.hosts = [f"127.0.0.1:{port}" for port in self._ports.values()]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._running.close()

    @cached_property
    def slack(self):
        return self._running.enter_context(Slack(self._ports["slack"]))

    @cached_property
    def mail(self):
        from tests.standins.tools.mail import MailServer

        return self._running.enter_context(MailServer(self._ports["mail"]))

    @cached_property
    def mcp(self):
        from tests.standins.tools.tracker import Tracker  # the SDK is slow to import

        return self._running.enter_context(Tracker(self._ports["mcp"]))
