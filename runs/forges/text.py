"""Makes text that we did not write safe to post: it must not call on people or bots."""

import re

_BREAK = "\u200b"  # a zero-width space: readers do not see it, and parsers stumble over it

_TRIGGERS = re.compile(
    r"""
    (?<![A-Za-z0-9])(?:@|&\#0*64;|&\#x0*40;|&commat;)(?=[\w&])  # a mention, however it is spelled
    | ^[ \t]*/(?=[a-z][\w-]*(?:\s|$))                           # a slash command
    | \[(?=(?:skip|no)[ ](?:ci|actions)\]|(?:ci|actions)[ ]skip\])  # an order to CI
    | <(?=!--)                                                  # a comment, which could be a marker
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def defuse(text: str) -> str:
    return _TRIGGERS.sub(lambda trigger: trigger[0] + _BREAK, text)


def code_span(text: str) -> str:
    fence = "`" * (_longest_fence(text) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def code_block(text: str, language: str = "") -> str:
    fence = "`" * max(3, _longest_fence(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _longest_fence(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
