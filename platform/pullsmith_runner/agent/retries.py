"""Bounds how often Pi repeats a model call.

When a provider fails in mid-answer, the gateway ends the stream early. Pi may repeat such a call
without limit, because the gateway paces the tries and knows when to give up. Pi also repeats calls
for reasons of its own, which it finds in an error's wording, and those get only a few tries.
"""

import re

from pullsmith_runner.agent.rpc import Message
from pullsmith_runner.failures import Failed
from pullsmith_runner.journal import Journal
from pullsmith_wire.text import shorten

_MOST_RETRIES = 3
# Pi's words for a stream that the gateway ended, and Node's for one that died with a web process.
_ENDED_EARLY = re.compile(r"^[\w ]*stream ended (without|before)|^terminated$", re.I)


class Retries:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._count = 0

    def take(self, event: Message) -> None:
        if event.get("type") not in ("auto_retry_start", "summarization_retry_scheduled"):
            return
        if event.get("attempt") == 1:
            self._count = 0
        error = shorten(str(event.get("errorMessage")), 8000)
        if _ENDED_EARLY.search(error):
            return
        self._count += 1
        if self._count > _MOST_RETRIES:
            raise Failed("provider_error", f"The model call failed: {error}")
        self._journal.write("retry", attempt=self._count, error=error)
