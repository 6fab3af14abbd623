"""Chooses the events that the run page shows, and renders each with its type's template."""

import functools
from itertools import groupby
from typing import Any, NamedTuple

from django.template.loader import select_template
from django.utils.safestring import SafeString, mark_safe

from runs.agent.tools.people import UpdatePlan
from runs.models import Event, Run
from workspaces.paging import fill_page

PAGE_SIZE = 300
FIRST_PAGE_SIZE = 20  # so that the page shows at once. It fetches a whole page by itself.
_MOST_DRAFT_PIECES = 2000

# `text` is repeated whole by the `message` that follows it, and the others have no line.
_LEFT_OUT = ("text", "usage", "work", "plan")


class Page(NamedTuple):
    events: list[Event]
    has_earlier: bool

    @property
    def html(self) -> SafeString:
        return mark_safe("".join(map(render_event, self.events)))


def latest(run: Run) -> Page:
    """Up to `run.last_seq` exactly, because the socket takes over from there."""
    page = earlier(run, run.last_seq + 1, FIRST_PAGE_SIZE)
    start = page.events[0].seq if page.has_earlier else 0
    start = max((event.seq for event in page.events if event.type == "message"), default=start)
    events = sorted([*page.events, *_drafts(run, start)], key=lambda event: event.seq)
    return Page(events, page.has_earlier)


def earlier(run: Run, before: int, size: int = PAGE_SIZE) -> Page:
    shown = run.events.filter(seq__lt=before).exclude(type__in=_LEFT_OUT)
    newest = shown.order_by("-seq")[: size + 1]
    found, has_earlier = fill_page(newest, size, size_of=lambda event: len(str(event.data)))
    return Page(found[::-1], has_earlier)


def render_event(event: Event) -> str:
    if _repeats_the_plan(event):
        return ""
    html: str = _template_for(event.type).render({"event": event, "data": event.data})
    return html.strip()


def read_seq(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


def _repeats_the_plan(event: Event) -> bool:
    is_call = event.type in ("tool_call", "tool_result")
    return is_call and event.data.get("name") == UpdatePlan.name and not event.data.get("isError")


@functools.cache
def _template_for(event_type: str) -> Any:
    return select_template([f"runs/events/{event_type}.html", "runs/events/unknown.html"])


def _drafts(run: Run, after: int) -> list[Event]:
    """The words of messages that are unfinished, as one event for each message."""
    pieces = run.events.filter(type="text", seq__gt=after, seq__lte=run.last_seq)
    in_order = list(pieces.order_by("-seq")[:_MOST_DRAFT_PIECES])[::-1]
    by_message = groupby(in_order, key=lambda piece: piece.data["message"])
    return [_joined(list(group)) for _, group in by_message]


def _joined(pieces: list[Event]) -> Event:
    first, text = pieces[0], "".join(piece.data["text"] for piece in pieces)
    return Event(seq=first.seq, type=first.type, at=first.at, data={**first.data, "text": text})
