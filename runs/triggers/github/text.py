"""What people wrote on GitHub: whether it calls on us, and how the model gets to see it."""

import re

from pullsmith_wire.text import shorten, storable
from runs.agent.prompt import quoted

_FENCED = r"^[ \t]*(?P<fence>`{3,}|~{3,}).*?(?:^[ \t]*(?P=fence)|\Z)"
_CODE = rf"{_FENCED}|(?<!`)(?P<ticks>`{{1,3}})(?!`)[^\n]{{1,1000}}?(?P=ticks)"
_CODE_OR_HIDDEN = re.compile(
    rf"(?P<code>{_CODE})|^[ ]{{0,3}}<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->",
    re.DOTALL | re.MULTILINE,
)
_QUOTATION = re.compile(r"^[ \t]*>.*", re.MULTILINE)
_MARKER = re.compile(r"^<!-- pullsmith:", re.MULTILINE)
# Zero-width spaces, overrides of the writing direction, and the tag letters that spell unseen.
_INVISIBLE = re.compile("[\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_OUR_TAGS = re.compile(r"<(?=\s*+/?\s*+github_)", re.IGNORECASE)


def is_ours(body: str) -> bool:
    """By the marker, not the account: a personal token's owner writes comments of their own."""
    return bool(_MARKER.search(body))


def mentions(body: str, phrase: str) -> bool:
    said = _QUOTATION.sub("", _CODE_OR_HIDDEN.sub(" ", body))
    words = r"\s+".join(map(re.escape, phrase.split()))
    return bool(re.search(rf"(?<![\w@/.-]){words}(?![\w/-])", said, re.IGNORECASE))


def as_data(tag: str, text: str, limit: int) -> str:
    """Only what a reader on GitHub sees, between tags that it can neither close nor imitate."""
    shown = _CODE_OR_HIDDEN.sub(lambda found: found["code"] or "", storable(text))
    plain = _INVISIBLE.sub("", shown).replace("\r\n", "\n")
    return quoted(f"github_{tag}", shorten(_OUR_TAGS.sub("&lt;", plain), limit))
