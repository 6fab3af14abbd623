"""What Babysit does next, as a pure function of the pull request and of what was done so far."""

from dataclasses import dataclass
from typing import NamedTuple

from runs.github.pull_state import PullState
from runs.models.babysit import StopReason, Watch
from runs.modes.babysit.signal import Reviewers, is_reviewed

MOST_THREADS = 30  # in one round
MOST_FAILING_CHECKS = 20


class Stop(NamedTuple):
    reason: StopReason


class Hold(NamedTuple):
    """Look again later. If time runs out first, this is the reason."""

    reason: StopReason


class Fix(NamedTuple):
    pass


@dataclass(frozen=True)
class Terms:
    reviewers: Reviewers | None  # None: no review is awaited
    max_rounds: int
    has_settled: bool  # the head is old enough for its checks to have appeared
    has_time_for_round: bool


def decide(pull: PullState, watch: Watch, terms: Terms) -> Stop | Hold | Fix:
    if upset := check_pin(pull, watch):
        return upset
    if pull.has_startup_failure:
        return Stop(StopReason.STARTUP_FAILURE)
    awaited = _awaited(pull, watch, terms)
    if pull.actionable or pull.failing:
        # A short wait lets one round, and one commit, deal with both the review and CI.
        return Hold(awaited) if awaited and not terms.has_settled else _round(pull, watch, terms)
    if awaited:
        return Hold(awaited)
    if pull.has_unread_threads or any(thread.is_skipped for thread in pull.threads):
        return Stop(StopReason.SKIPPED_THREADS)
    return Stop(StopReason.STUCK_THREADS if pull.threads else StopReason.CLEAN)


def check_pin(pull: PullState, watch: Watch) -> Stop | Hold | None:
    """Whether this is still the pull request, and the commit, that we are working on."""
    if not pull.is_open:
        return Stop(StopReason.CLOSED_OR_MERGED)
    if pull.is_fork:
        return Stop(StopReason.FORK_PR)
    if (pull.head_ref, pull.base_ref) != (watch.head_ref, watch.base_ref):
        return Stop(StopReason.HEAD_MOVED)
    if pull.head_sha == watch.head_sha:
        return None
    if pull.head_sha == watch.lagging_sha:  # GitHub's API can lag behind a push
        return Hold(StopReason.PUSHED_AWAITING_CONFIRMATION)
    return Stop(StopReason.HEAD_MOVED)


def _awaited(pull: PullState, watch: Watch, terms: Terms) -> StopReason | None:
    if any(check.is_required and check.state in ("pending", "missing") for check in pull.checks):
        return StopReason.AWAITING_CHECKS
    if terms.reviewers is None:
        return None if terms.has_settled else StopReason.AWAITING_CHECKS
    return None if is_reviewed(pull, watch, terms.reviewers) else StopReason.AWAITING_REVIEW


def _round(pull: PullState, watch: Watch, terms: Terms) -> Stop | Fix:
    if len(pull.failing) > MOST_FAILING_CHECKS:
        return Stop(StopReason.BOUNDS_EXCEEDED)
    if _is_stuck(pull, watch):
        return Stop(StopReason.STUCK_THREADS if pull.actionable else StopReason.STUCK_CHECKS)
    if len(watch.rounds) >= terms.max_rounds:
        return Stop(StopReason.ROUNDS_EXHAUSTED)
    return Fix() if terms.has_time_for_round else Stop(StopReason.BUDGET_EXHAUSTED)


def _is_stuck(pull: PullState, watch: Watch) -> bool:
    """The last two rounds had exactly this work on exactly this commit, and changed nothing."""
    threads = {thread.id for thread in pull.actionable[:MOST_THREADS]}
    workload = pull.head_sha, threads, {check.name for check in pull.failing}
    return [one.workload for one in watch.rounds[-2:]] == [workload, workload]
