"""Makes untrusted text fit to store: no known secret, nothing PostgreSQL rejects, bounded."""

import base64
from collections.abc import Iterable
from typing import Any

from pullsmith_wire.text import shorten, storable

REDACTED = "[redacted]"

_SHORTEST_REDACTED = 8
_SHORTEST_WITHHELD = 16


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = {secret for secret in secrets if not _is_placeholder(secret)}
        forms = {form for secret in self._secrets for form in _spellings(secret)}
        self._forms = sorted(forms, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, REDACTED)
        return text

    def clean(self, value: Any, limit: int) -> Any:
        """Clean every string in a JSON value. Cutting comes last, or it could split a secret."""
        if isinstance(value, str):
            return shorten(self.redact(storable(value)), limit)
        if isinstance(value, dict):
            return {self.clean(key, limit): self.clean(item, limit) for key, item in value.items()}
        if isinstance(value, list):
            return [self.clean(item, limit) for item in value]
        return value

    def finds_secret_in(self, content: bytes) -> bool:
        """Whether the content must be kept from GitHub."""
        withheld = (secret for secret in self._secrets if len(secret) >= _SHORTEST_WITHHELD)
        return any(secret.encode() in content for secret in withheld)


def _is_placeholder(secret: str) -> bool:
    """Local model servers take keys such as `ollama` or `not-needed`: words that code also has."""
    is_words = len(secret) < _SHORTEST_WITHHELD and secret.replace("-", "").isalpha()
    return len(secret) < _SHORTEST_REDACTED or (is_words and secret.islower())


def _spellings(secret: str) -> list[str]:
    as_git_sends_it = base64.b64encode(f"x-access-token:{secret}".encode()).decode()
    lines_of_a_private_key = [line for line in secret.splitlines() if len(line) >= 40]
    return [secret, as_git_sends_it, *lines_of_a_private_key]
