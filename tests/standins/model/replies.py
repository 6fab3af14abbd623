"""What a script can tell the model to do, in no provider's terms."""

import enum
from dataclasses import dataclass, replace


class Ending(enum.Enum):
    FINISH = enum.auto()
    STALL = enum.auto()
    CUT = enum.auto()


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict


@dataclass(frozen=True)
class Reply:
    """The three input counts do not overlap: the whole prompt is their sum."""

    text: str = ""
    thinking: str = ""
    tool_calls: tuple = ()
    status: int = 200
    ending: Ending = Ending.FINISH
    delay: float = 0  # seconds before the first byte
    pace: float = 0  # seconds between deltas
    input_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int | None = None

    def but(self, **changes):
        return replace(self, **changes)


def say(text):
    return Reply(text)


def call(tool_name, /, **arguments):
    return Reply(tool_calls=(ToolCall(tool_name, arguments),))


def calls(*replies, text=""):
    """Several `call()`s in one answer."""
    return Reply(text, tool_calls=tuple(each for reply in replies for each in reply.tool_calls))


def fail(status, message):
    return Reply(message, status=status)


def stall(text):
    """Send half of `text`, then stay connected and silent."""
    return Reply(text, ending=Ending.STALL)


def cut(text):
    """Send half of `text`, then drop the connection."""
    return Reply(text, ending=Ending.CUT)
