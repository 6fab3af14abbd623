"""Plain words for what Babysit waits for and decides."""

from django import template

from runs.modes.babysit.state import RoundThread, StopReason
from runs.modes.babysit.stopping import is_babysitting, is_waiting

register = template.Library()
register.filter(is_babysitting)
register.filter(is_waiting)

_AWAITED: dict[str, str] = {
    StopReason.AWAITING_CHECKS: "the checks to report",
    StopReason.AWAITING_REVIEW: "the bot to review the latest commit",
    StopReason.CONFLICT: "GitHub to say whether the branch can be merged",
    StopReason.PUSHED_AWAITING_CONFIRMATION: "GitHub to confirm the push",
}


@register.filter
def awaited(reason: str) -> str:
    """Babysit waits for any other reason only after an error from GitHub."""
    return _AWAITED.get(reason, "GitHub to answer again")


@register.filter
def fate(thread: RoundThread) -> str:
    if thread.is_resolved:
        return "Replied and resolved"
    return "Replied, and left open" if thread.is_replied else "Reply not posted"
