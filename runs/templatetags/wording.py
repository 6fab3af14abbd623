"""Short wordings of a run's figures, phases and tool calls."""

import json
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django import template
from django.utils.text import capfirst

from runs.models import Run
from runs.models.settings import Mode

register = template.Library()

_PHASES = {
    "prepare": "Checking the repository",
    "clone": "Cloning",
    "agent": "Working on the task",
    "commit": "Committing",
    "push": "Pushing",
    "open_pr": "Opening the pull request",
    "update_pr": "Updating the pull request",
    "follow": "Picking up from the last turn",
    "sort_findings": "Checking the findings",
    "post_review": "Posting the review",
    "babysit": "Starting to babysit",
    "request_review": "Asking for a review",
    "watch": "Watching reviews and checks",
    "fix": "Preparing a round of fixes",
    "fixing": "Working on the fixes",
    "check_fix": "Checking the fixes",
    "push_fix": "Pushing the fixes",
    "reply": "Replying to threads",
    "resolve": "Resolving threads",
}

# The argument that says most about a call, in order of preference.
_SUBJECTS = ("command", "path", "query", "pattern", "title", "question", "reason")
_LONGEST_SUBJECT = 200


@register.filter
def words(name: str) -> str:
    return capfirst(name.replace("_", " "))


@register.filter
def phase(name: str) -> str:
    return _PHASES.get(name) or words(name)


@register.filter
def workplace(run: Run) -> str:
    settings = run.settings
    is_remote = run.mode == Mode.LOCAL_DEV
    return f"{settings.host}:{settings.repo_path}" if is_remote else settings.repository


@register.filter
def dollars(amount: Decimal) -> str:
    return f"${amount:.4f}" if 0 < amount < Decimal("0.01") else f"${amount:,.2f}"


@register.filter
def cost(run: Run) -> str:
    return dollars(run.cost) if run.model_spec.prices or run.cost else "Unknown"


@register.filter
def duration(run: Run) -> str:
    if not (run.started_at and run.finished_at):
        return ""
    minutes, seconds = divmod((run.finished_at - run.started_at) // timedelta(seconds=1), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


@register.filter
def milliseconds(count: float) -> str:
    return f"{count:.0f} ms" if count < 1000 else f"{count / 1000:.1f} s"


@register.filter
def subject(arguments: dict[str, Any]) -> str:
    found = next((arguments[name] for name in _SUBJECTS if name in arguments), "")
    return str(found)[:_LONGEST_SUBJECT]


@register.filter
def pairs(values: dict[str, Any]) -> list[tuple[str, str]]:
    """Not `.items` in the template: an argument named "items" would be found first."""
    return [
        (name, value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False))
        for name, value in values.items()
    ]
