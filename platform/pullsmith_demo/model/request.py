"""A model request, read the same way whichever format it came in."""

from dataclasses import dataclass, field
from email.message import Message
from typing import Any

from pullsmith_demo.model.replies import Json


@dataclass(frozen=True)
class Request:
    api: str
    path: str  # as sent, with its query string
    at: float
    model: str
    system: str = field(repr=False)
    messages: list[tuple[str, str]]  # (role, text), where role is "user", "assistant" or "tool"
    tools: list[str]
    max_output_tokens: int | None
    streaming: bool
    headers: Message = field(repr=False)  # looked up in any case
    body: Json = field(repr=False)
    raw: str = field(repr=False)

    @property
    def tool_results(self) -> list[str]:
        return [text for role, text in self.messages if role == "tool"]


def text_of(content: Any) -> str:
    """Every format allows a plain string or a list of parts, some of which hold text."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or [] if "text" in part)


def split_system(messages: list[tuple[str, str]]) -> tuple[str, list[tuple[str, str]]]:
    """Take out the instructions that a format carries among its messages."""
    roles = {"system", "developer"}
    system = "\n".join(text for role, text in messages if role in roles and text)
    return system, [(role, text) for role, text in messages if role not in roles]
