"""What a runner is told while it works."""

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils import timezone
from pydantic import BaseModel, Field

from pullsmith_wire.protocol import Control, Message
from runs.db.channels import CONTROL_CHANNEL, subscription, wait_for
from runs.db.threads import in_database
from runs.gateway.authentication import json_in, runner_view
from runs.models import Attempt, Run, Steering
from runs.modes.attachments import handout
from workspaces.validation import parse

_COLUMNS = ("is_turn", "latest_message_id")


class _Position(BaseModel):
    after: int = Field(0, ge=0, lt=2**63)  # the last message that the runner has
    wait: bool = False


@runner_view("GET", reads=_COLUMNS)
async def control(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    """A long poll, which is also the runner's heartbeat."""
    asked = parse(_Position, request.GET.dict())
    with subscription(CONTROL_CHANNEL, attempt.run_id) as notified:
        found = await in_database(_take_heartbeat, attempt, asked.after)
        if asked.wait and not (found["stop"] or found["messages"]):
            await wait_for(notified, settings.LEASE_SECONDS / 4)
            found = await in_database(_orders_for, attempt, asked.after)
    return JsonResponse(found)


def _take_heartbeat(attempt: Attempt, after: int) -> Control:
    Attempt.objects.filter(pk=attempt.pk).update(last_seen_at=timezone.now())
    return _orders_for(attempt, after)


def _orders_for(attempt: Attempt, after: int) -> Control:
    run = Run.objects.only("ending", "deadline_at", "paused_at").get(pk=attempt.run_id)
    # The runner counts down by itself while we are away, and must not count a person's time.
    grace = attempt.run.settings.answer_timeout_seconds if run.paused_at else 0
    return Control(
        stop=run.is_ending,
        seconds_left=run.seconds_left + grace,
        messages=_messages(attempt, after),
    )


@runner_view("POST", reads=_COLUMNS)
@transaction.atomic
def closing(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    """The agent is done unless there are new messages. If there are none, no more are accepted."""
    after = parse(_Position, json_in(request)).after
    attempt.run.locked("pk")
    messages = _messages(attempt, after)
    Run.objects.filter(pk=attempt.run_id).update(takes_messages=bool(messages))
    return JsonResponse(messages, safe=False)


def _messages(attempt: Attempt, after: int) -> list[Message]:
    if not attempt.is_turn:
        return []
    after = max(after, attempt.latest_message_id)  # an earlier runner has stored those
    newer = Steering.objects.for_the_agent().filter(run=attempt.run_id, pk__gt=after)
    return [_as_message(attempt.run, steering) for steering in newer]


def _as_message(run: Run, steering: Steering) -> Message:
    given = handout.with_message(run, steering)
    return Message(
        id=steering.pk, text=given.text, attachments=given.files, interrupt=steering.interrupt
    )
