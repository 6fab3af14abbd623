"""Messages that people, and the runner, send to the agent while it works."""

from collections.abc import Callable, Iterable

from pullsmith_wire.protocol import Message


class Inbox:
    def __init__(self) -> None:
        self.latest_id = 0
        self.unread: list[str] = []
        self.listener: Callable[[str], None] | None = None  # set while Pi is in a turn

    def add(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message["id"] > self.latest_id:
                self.latest_id = message["id"]
                self._post(f"A message from the user:\n\n{message['text']}")

    def tell(self, text: str) -> None:
        self._post(f"Note from the platform: {text}")

    def mark_read(self, text: str) -> None:
        if text in self.unread:
            self.unread.remove(text)

    def take_unread(self) -> list[str]:
        unread, self.unread = self.unread, []
        return unread

    def _post(self, text: str) -> None:
        self.unread.append(text)
        if self.listener:
            self.listener(text)
