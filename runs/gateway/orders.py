"""What a runner is told while it works."""

from django.db import transaction
from django.utils import timezone

from pullsmith_wire.protocol import Control, Message
from runs.models import Attempt, Run, Steering


def orders_for(attempt: Attempt, after: int) -> Control:
    Attempt.objects.filter(pk=attempt.pk).update(last_seen_at=timezone.now())
    run = Run.objects.only("ending", "deadline_at", "paused_at").get(pk=attempt.run_id)
    # The runner counts down by itself while we are away, and must not count a person's time.
    grace = attempt.run.settings.answer_timeout_seconds if run.paused_at else 0
    return Control(
        stop=run.is_ending,
        seconds_left=run.seconds_left + grace,
        messages=_messages(attempt, after),
    )


@transaction.atomic
def last_messages(attempt: Attempt, after: int) -> list[Message]:
    """The agent is done unless there are new messages. If there are none, no more are accepted."""
    attempt.run.locked("pk")
    messages = _messages(attempt, after)
    Run.objects.filter(pk=attempt.run_id).update(takes_messages=bool(messages))
    return messages


def _messages(attempt: Attempt, after: int) -> list[Message]:
    if not attempt.is_turn:
        return []
    newer = Steering.objects.filter(run=attempt.run_id, pk__gt=after)
    return [Message(id=message.pk, text=message.text) for message in newer]
