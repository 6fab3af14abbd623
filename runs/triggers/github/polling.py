"""Finds the events that no webhook brought. A quiet repository costs no request of the budget."""

import logging
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

import httpx
from django.db import DatabaseError
from django.utils import timezone

from runs.failures import Failure, Setback
from runs.forges.base import Refused
from runs.forges.github.client import Json
from runs.triggers.github import events
from runs.triggers.github.connection import client_of, credential_of
from runs.triggers.github.intake import offer
from runs.triggers.models import PULL_EVENTS, EventType, Feed, GitHubEvent, Trigger
from workspaces.errors import Refusal

logger = logging.getLogger(__name__)

_NEWEST_FIRST = {"sort": "created", "direction": "desc"}
_OVERLAP = timedelta(minutes=1)  # GitHub may list an entry after a later one
_MOST_PAGES = 30
_RESERVE = 0.2  # the share of the hourly budget that is left to the runs
_WAIT_AFTER_A_PROBLEM = 60


def poll(trigger: Trigger) -> None:
    wait, problem = float(trigger.poll_seconds), ""
    try:
        _look(trigger)
        trigger.polling.polled_at = timezone.now()
    except (Failure, Refusal) as error:
        asked = error.after if isinstance(error, Setback) else None
        wait, problem = max(wait, asked or _WAIT_AFTER_A_PROBLEM), _explain(trigger, error)
    except DatabaseError:
        raise
    except Exception as error:
        logger.exception("Polling for trigger %s failed", trigger.pk)
        wait = max(wait, _WAIT_AFTER_A_PROBLEM)
        problem = f"{type(error).__name__}; see the server's log."
    trigger.polling.problem = problem
    unchanged = Trigger.objects.filter(pk=trigger.pk, updated_at=trigger.updated_at)
    unchanged.update(polling=trigger.polling, due_at=timezone.now() + timedelta(seconds=wait))


def _explain(trigger: Trigger, error: Failure | Refusal) -> str:
    if isinstance(error, Refused) and error.http_status in (403, 404):
        return (
            f"{credential_of(trigger)} cannot read the issues and pull requests of {trigger.repo} "
            f"({error.reason}). Check the name, and what the key may do."
        )
    return error.message


def _look(trigger: Trigger) -> None:
    if EventType.LABEL in trigger.events:
        _read_new(trigger, "issues/events", events.from_issue_event)
    if EventType.MENTION in trigger.events:
        _read_new(trigger, "issues", events.from_issue, state="all", **_NEWEST_FIRST)
        _read_new(trigger, "issues/comments", events.from_comment, **_NEWEST_FIRST)
        _read_new(trigger, "pulls/comments", events.from_comment, **_NEWEST_FIRST)
    if set(PULL_EVENTS) & set(trigger.events):
        _read_pulls(trigger)


def _read_new(
    trigger: Trigger, path: str, as_event: Callable[[Json], GitHubEvent | None], **query: str
) -> None:
    feed = trigger.polling.feeds.get(path, Feed()).model_copy()
    floor, fresh = _floor(trigger, feed), []
    for entry in _listing(trigger, path, feed, query):
        if (at := datetime.fromisoformat(entry["created_at"])) < floor:
            break
        feed.newest = max(feed.newest or at, at)
        fresh.append(as_event(entry))
    for event in filter(None, reversed(fresh)):
        offer(trigger, event, was_polled=True)
    trigger.polling.feeds[path] = feed


def _read_pulls(trigger: Trigger) -> None:
    """Anything updates a pull request, so a push shows only against the head that it had."""
    polling, is_first = trigger.polling, "pulls" not in trigger.polling.feeds
    feed = polling.feeds.get("pulls", Feed()).model_copy()
    floor = _floor(trigger, feed)
    query = {"state": "open" if is_first else "all", "sort": "updated", "direction": "desc"}
    for pull in _listing(trigger, "pulls", feed, query):
        at = datetime.fromisoformat(pull["updated_at"])
        if at < floor and not is_first:
            break
        feed.newest = max(feed.newest or at, at)
        is_older = is_first and datetime.fromisoformat(pull["created_at"]) < floor
        before = polling.heads.pop(pull["number"], None)
        if pull["state"] == "open":
            polling.heads[pull["number"]] = events.state_of(pull)
            if not is_older and (change := _change_of(pull, before)):
                offer(trigger, events.from_pull(pull, change), was_polled=True)
    polling.feeds["pulls"] = feed


def _change_of(pull: Json, before: str | None) -> EventType | None:
    if before is None or (before.endswith(":draft") and not pull.get("draft")):
        return EventType.PULL_OPENED
    return None if before.startswith(pull["head"]["sha"]) else EventType.PULL_UPDATED


def _floor(trigger: Trigger, feed: Feed) -> datetime:
    assert trigger.polling.since
    since = trigger.polling.since.replace(microsecond=0)
    return max(since, feed.newest - _OVERLAP) if feed.newest else since


def _listing(trigger: Trigger, path: str, feed: Feed, query: dict[str, str]) -> Iterator[Json]:
    """Newest first. The address never changes, so the first page's ETag speaks for all of it."""
    github, address = client_of(trigger), f"/repos/{trigger.repo}/{path}"
    for page in range(1, _MOST_PAGES + 1):
        etag = feed.etag if page == 1 else ""
        reply = github.get_if_changed(address, etag, **query, per_page=100, page=page)
        if reply.status_code == 304:
            return
        _leave_a_reserve(reply.headers)
        if page == 1:
            feed.etag = reply.headers.get("etag", "")
        yield from reply.json()
        if "next" not in reply.links:
            return


def _leave_a_reserve(headers: httpx.Headers) -> None:
    limit, left, reset = (
        int(headers.get(f"x-ratelimit-{name}", 0)) for name in ("limit", "remaining", "reset")
    )
    if left < limit * _RESERVE:
        message = "Little of GitHub's hourly budget is left, so polling waits until it is renewed."
        raise Setback("github_budget", message, after=reset - timezone.now().timestamp())
