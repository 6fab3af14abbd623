"""Reads GitHub's payloads and listings into events. Both give an event the same key."""

from typing import Any

from pullsmith_wire.text import storable
from runs.forges.github.client import Json
from runs.triggers.models import EventType, GitHubEvent

_OPENING = ("opened", "reopened", "ready_for_review")


def from_webhook(name: str, delivery_id: str, payload: Json) -> GitHubEvent | None:
    subject: Any = payload.get("issue") or payload.get("pull_request")
    match name, payload.get("action"):
        case (("issues" | "pull_request"), "labeled"):
            # The payload lacks the id under which the listing has it. A worker looks that up.
            return _event(
                EventType.LABEL,
                f"unidentified:{delivery_id}",
                subject,
                payload["sender"],
                at=subject["updated_at"],
                text=payload["label"]["name"],
            )
        case "issues", "opened":
            return from_issue(subject)
        case (("issue_comment" | "pull_request_review_comment"), "created"):
            return from_comment(payload["comment"])
        case "pull_request", action if action in _OPENING:
            return from_pull(subject, EventType.PULL_OPENED)
        case "pull_request", "synchronize":
            return from_pull(subject, EventType.PULL_UPDATED)
    return None


def from_issue_event(entry: Json) -> GitHubEvent | None:
    if entry["event"] != "labeled" or not entry.get("issue"):
        return None
    at, label = entry["created_at"], entry["label"]["name"]
    return _event(
        EventType.LABEL, label_key(entry), entry["issue"], entry["actor"], at=at, text=label
    )


def label_key(entry: Json) -> str:
    return f"label:{int(entry['id'])}"


def from_issue(issue: Json) -> GitHubEvent | None:
    """A new issue's own text may hold a mention."""
    if "pull_request" in issue:
        return None
    path, at = f"issues/{int(issue['number'])}", issue["created_at"]
    return _event(
        EventType.MENTION, path, issue, issue["user"], at=at, text=issue.get("body"), post=path
    )


def from_comment(comment: Json) -> GitHubEvent:
    is_inline = "pull_request_url" in comment
    path = f"{'pulls' if is_inline else 'issues'}/comments/{int(comment['id'])}"
    number = comment["pull_request_url" if is_inline else "issue_url"].rpartition("/")[2]
    line = comment.get("line") or comment.get("original_line")
    place = ":".join(map(str, filter(None, [comment.get("path"), line])))
    return _event(
        EventType.MENTION,
        path,
        {"number": number, "html_url": comment["html_url"]},
        comment["user"],
        at=comment["created_at"],
        text=comment.get("body"),
        post=path,
        place=storable(place),
    )


def from_pull(pull: Json, event_type: EventType) -> GitHubEvent:
    """Its sender is its author, whoever pushed: a listing does not say who did."""
    return _event(
        event_type,
        f"pull:{int(pull['number'])}:{state_of(pull)}",
        pull,
        pull["user"],
        at=pull["updated_at"],
        head_sha=pull["head"]["sha"],
        is_draft=bool(pull.get("draft")),
    )


def state_of(pull: Json) -> str:
    return f"{pull['head']['sha']}{':draft' if pull.get('draft') else ''}"


def login_of(user: Json | None) -> str:
    return str(user["login"]) if user else ""


def _event(
    event_type: EventType,
    key: str,
    subject: Json,
    user: Json | None,
    text: str | None = "",
    **fields: Any,
) -> GitHubEvent:
    return GitHubEvent(
        type=event_type,
        key=key,
        number=subject["number"],
        url=subject["html_url"],
        sender=login_of(user),
        text=storable(text or ""),
        **fields,
    )
