"""Waits for the agent's turn, and judges it by what the platform saw rather than by its word."""

import re

from django.conf import settings
from django.utils import timezone

from runs.failures import Failure
from runs.models import Attempt, Question, Run, Status
from runs.modes.jobs import TOO_LARGE
from runs.modes.transitions import Finish, Wait, out_of_money, out_of_time
from runs.sandboxes import attempts

_OVERFLOW = re.compile(r"too long|context (length|window|size)|maximum.*tokens|token count", re.I)


def keep_waiting(run: Run) -> Wait:
    """The runner's report wakes the run. Looking in between only checks that the runner lives."""
    oldest = run.questions.filter(state=Question.State.OPEN).first()
    if oldest is None:
        return Wait(settings.LEASE_SECONDS)
    seconds_to_answer = (oldest.expires_at - timezone.now()).total_seconds()
    if seconds_to_answer <= 0:
        message = f"Nobody answered in time. The work so far is kept. The question: {oldest.text}"
        raise Failure("no_answer", message, status=Status.NEEDS_INPUT)
    seconds = min(settings.LEASE_SECONDS, seconds_to_answer)
    return Wait(seconds, Status.WAITING, counts_as_time=False)


def answer(run: Run) -> Attempt | None:
    """The attempt, once the agent has answered. Raises Failure if its turn went wrong."""
    attempt = attempts.collect(run)
    if attempt is None:
        return None
    report = attempt.report
    if report["outcome"] != "answered":
        raise _failure(run, report.get("code", "stopped"), report.get("message", ""))
    if not run.calls.filter(started_at__gte=attempt.created_at, failure_code="").exists():
        raise Failure("provider_error", "The agent reported an answer that no model call gave.")
    if attempt.is_turn:
        run.delivery.content = report["answer"]
    if attempt.is_turn and "verify" in attempt.job:
        run.delivery.verified = report.get("verified") is True
    return attempt


def finish(run: Run) -> Finish:
    return Finish(Status.PARTIAL if run.delivery.verified is False else Status.SUCCEEDED)


def _failure(run: Run, code: str, message: str) -> Failure:
    last_call = run.calls.order_by("pk").last()
    if code == "time_limit":
        return out_of_time(run)
    if code == "loop_detected":
        return Failure(code, message, status=Status.EXHAUSTED)
    if code == "empty_answer":
        return Failure(code, f"{message} The agent was reset, and you can send your message again.")
    if code == "output_limit" and last_call and last_call.lowered_by:
        return out_of_money(run, last_call.lowered_by)
    if code == "provider_error" and last_call and last_call.failure_code:
        if _OVERFLOW.search(last_call.failure) and not run.calls.filter(failure_code="").exists():
            return Failure("prompt_too_large", f"{last_call.failure} {TOO_LARGE}")
        return Failure(last_call.failure_code, last_call.failure)
    return Failure(code, message)
