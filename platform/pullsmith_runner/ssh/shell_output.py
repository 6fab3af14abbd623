"""A remote command's output: live into the trace as it comes, and its end for the model."""

import asyncio

from pullsmith_runner.journal import Journal

# Under Pi's own limits. Past those it would point the model to a file on the wrong machine.
_KEPT_BYTES = 45_000
_KEPT_LINES = 1900

_SECONDS_BETWEEN = 1
_MOST_EVENTS = 100
_LIVE_BYTES = 4000


class ShellOutput:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._tail = self._unshown = b""
        self._total = self._events = 0
        self._showing: asyncio.TimerHandle | None = None

    def add(self, piece: bytes) -> None:
        self._total += len(piece)
        self._tail = (self._tail + piece)[-_KEPT_BYTES:]
        self._unshown = _whole_lines_at_end(self._unshown + piece, _LIVE_BYTES)
        if self._showing is None and self._events < _MOST_EVENTS:
            self._showing = asyncio.get_running_loop().call_later(_SECONDS_BETWEEN, self._show)

    def close(self) -> None:
        """What is left, and so all that a quick command prints, shows in the tool's result."""
        if self._showing:
            self._showing.cancel()

    def text(self) -> str:
        kept = b"\n".join(self._tail.split(b"\n")[-_KEPT_LINES:])
        note = f"[Only the end of {self._total} bytes of output.]\n" * (len(kept) < self._total)
        # A byte that is not UTF-8 becomes three.
        return note + kept.decode(errors="replace").encode()[-_KEPT_BYTES:].decode(errors="ignore")

    def _show(self) -> None:
        # Whole lines only: a key split over two events would get past redaction.
        lines, _, self._unshown = self._unshown.rpartition(b"\n")
        self._showing = None
        if lines:
            self._journal.write("output", text=lines.decode(errors="replace"))
            self._events += 1


def _whole_lines_at_end(text: bytes, limit: int) -> bytes:
    return text if len(text) <= limit else text[-limit:].partition(b"\n")[2]
