"""Tells an issue that its request was taken up, and how it ended. Each is said once."""

from contextlib import suppress
from datetime import datetime

from django.conf import settings
from django.utils import timezone

from pullsmith_wire.text import shorten
from runs.failures import Pending
from runs.forges.github.client import RateLimited, Refused
from runs.forges.github.text import defuse
from runs.keys import redactor_for
from runs.models import Run, Status
from runs.triggers.errors import Later
from runs.triggers.github.connection import client_of
from runs.triggers.models import Firing

_CHECK_SECONDS = 60  # in case the task that a finished run queues is lost
_LONGEST_ANSWER = 30_000
_SAID = "said"


def keep_informed(firing: Firing) -> None:
    """Causes stay out of the comments, because an issue may be public."""
    work = firing.work
    if firing.state == Firing.State.FAILED:
        why = _link("The trigger's log", firing.trigger.get_absolute_url())
        _say_once(firing, "refusal", f"Pullsmith could not start on this. {why} says why.")
    if work is None:
        return
    link = _link("Follow the work", work.get_absolute_url())
    _react(firing)
    _say_once(firing, "acknowledgement", f"Pullsmith has taken this up. {link}.")
    if work.finished_at is None:
        raise Later("", _CHECK_SECONDS)
    ending = _ending_of(work) if isinstance(work, Run) else _status(work.status)
    _say_once(firing, "outcome", f"{ending}\n\n{_link('Details', work.get_absolute_url())}")


def _ending_of(run: Run) -> str:
    delivery = run.delivery
    if run.status != Status.SUCCEEDED:
        return f"{_status(run.status)} {delivery.pr_url or ''}".strip()
    if run.description.result == "review":
        return f"Pullsmith has posted [its review]({delivery.review_url})."
    answer = defuse(shorten(redactor_for(run).redact(delivery.content), _LONGEST_ANSWER))
    if not run.progress.pushed_sha:
        return answer or _status(run.status)
    verb = "opened" if "open_pr" in run.description.steps else "updated"
    return f"Pullsmith {verb} {delivery.pr_url}\n\n{answer}".strip()


def _status(status: str) -> str:
    return f"Pullsmith's work on this has ended: **{status.replace('_', ' ')}**."


def _link(words: str, path: str) -> str:
    return f"[{words}]({settings.PUBLIC_URL}{path})"


def _react(firing: Firing) -> None:
    """GitHub keeps one reaction of a kind for each account, so repeating this does no harm."""
    if firing.event.post and not firing.replies.keys() & {"reaction", "acknowledgement"}:
        with suppress(Refused):
            path = f"/repos/{firing.trigger.repo}/{firing.event.post}/reactions"
            client_of(firing.trigger).write("POST", path, {"content": "eyes"})
        _note(firing, "reaction", _SAID)


def _say_once(firing: Firing, name: str, text: str) -> None:
    """Record the intent first. After an unanswered write, let it settle and look for it."""
    begun = firing.replies.get(name)
    if begun == _SAID:
        return
    github, mark = client_of(firing.trigger), f"<!-- pullsmith:{firing.pk}:{name} -->"
    path = f"/repos/{firing.trigger.repo}/issues/{firing.number}/comments"
    if begun:
        waited = (timezone.now() - datetime.fromisoformat(begun)).total_seconds()
        if any(mark in (comment["body"] or "") for comment in github.pages(path)):
            _note(firing, name, _SAID)
            return
        if waited < settings.GITHUB_SETTLE_SECONDS:
            raise Later("", settings.GITHUB_SETTLE_SECONDS - waited)
    _note(firing, name, timezone.now().isoformat())
    try:
        github.write("POST", path, {"body": f"{text}\n\n{mark}"})
    except (Refused, RateLimited, Pending):
        _note(firing, name, "")
        raise
    _note(firing, name, _SAID)


def _note(firing: Firing, name: str, state: str) -> None:
    firing.replies[name] = state
    Firing.objects.filter(pk=firing.pk).update(replies=firing.replies)
