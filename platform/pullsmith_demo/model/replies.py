"""What a script can tell the model to do, in no provider's terms."""

import enum
from dataclasses import dataclass, field, replace
from typing import Any, Self

Json = dict[str, Any]


class Ending(enum.Enum):
    FINISH = enum.auto()
    STALL = enum.auto()
    CUT = enum.auto()
    ERROR = enum.auto()
    HANG_UP = enum.auto()


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json


@dataclass(frozen=True)
class Reply:
    """The three input counts do not overlap: the whole prompt is their sum."""

    text: str = ""
    thinking: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    status: int = 200
    headers: Json = field(default_factory=dict)  # of a refusal
    error: str | Json = ""  # a message for the format to wrap, or a provider's whole body
    page: str = ""
    ending: Ending = Ending.FINISH
    delay: float = 0  # seconds before the first byte
    pace: float = 0  # seconds between deltas
    input_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int | None = None
    billed: float | None = None  # what OpenRouter reports as `usage.cost`

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)


def say(text: str) -> Reply:
    return Reply(text)


def call(tool_name: str, /, **arguments: Any) -> Reply:
    return Reply(tool_calls=(ToolCall(tool_name, arguments),))


def calls(*replies: Reply, text: str = "") -> Reply:
    """Several `call()`s in one answer."""
    return Reply(text, tool_calls=tuple(each for reply in replies for each in reply.tool_calls))


def fail(status: int, error: str | Json) -> Reply:
    return Reply(status=status, error=error)


def throttle(seconds: float = 1) -> Reply:
    """A 429 that names its delay."""
    return fail(429, "Rate limit exceeded.").but(headers={"Retry-After": seconds})


def fail_in_stream(status: int, error: str | Json, after: str = "") -> Reply:
    """Answer 200, send half of the text `after`, and then the error that `status` stands for."""
    return Reply(after, status=status, error=error, ending=Ending.ERROR)


def stall(text: str) -> Reply:
    """Send half of `text`, then stay connected and silent."""
    return Reply(text, ending=Ending.STALL)


def hang_up() -> Reply:
    """Drop the connection without any answer."""
    return Reply(ending=Ending.HANG_UP)


def page(html: str) -> Reply:
    """Answer 200 with a web page, as a server does that is no model's."""
    return Reply(page=html)


def cut(text: str) -> Reply:
    """Send half of `text`, then drop the connection."""
    return Reply(text, ending=Ending.CUT)
