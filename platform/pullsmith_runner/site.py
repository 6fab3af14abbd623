from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NoReturn, Protocol

from pullsmith_runner.jail import Result
from pullsmith_runner.pi import Pi
from pullsmith_wire.protocol import Job, Report

Sink = Callable[[bytes], object]
LocalTool = Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]


class Site(Protocol):
    """Where the agent's tools act: a sandbox, or the user's own machine."""

    model_url: str

    async def start_pi(self) -> Pi: ...

    def tools(self, job: Job) -> Mapping[str, LocalTool]:
        """The tools that the runner carries out here."""

    async def prepare(self, job: Job) -> str:
        """Make the tree ready for the agent, and return its guidelines."""

    async def shell(self, command: str, sink: Sink) -> Result: ...

    async def snapshot(self, job: Job, sink: Sink) -> Result:
        """Write the patch of everything that the agent has changed."""

    async def conclude(self, job: Job, report: Report) -> None:
        """The agent has answered."""

    async def guard(self) -> NoReturn:
        """Raise Failed as soon as the attempt cannot go on."""

    def check(self) -> None:
        """Raise Failed if something here explains the attempt's end better than Pi could."""

    async def kill_all(self) -> None: ...

    async def leave(self) -> None:
        """The work is saved."""
