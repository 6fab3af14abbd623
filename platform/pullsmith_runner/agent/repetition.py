"""Notices an agent that goes round in circles."""

import hashlib
import json
from collections import Counter
from typing import Any

WARN_AT = 4
STOP_AT = 8


class Repetition:
    """Counts each call with its result, since the last time that anything new happened.

    So A B A B counts, and running the same failing test between different edits does not.
    """

    def __init__(self) -> None:
        self.repeated_calls = 0
        self._seen: set[bytes] = set()
        self._streak: Counter[bytes] = Counter()

    def count(self, name: str, arguments: Any, output: str) -> int:
        call = hashlib.sha256(
            json.dumps([name, arguments, output], sort_keys=True).encode()
        ).digest()
        if call in self._seen:
            self.repeated_calls += 1
        else:
            self._seen.add(call)
            self._streak.clear()
        self._streak[call] += 1
        return self._streak[call]
