"""Makes a write to GitHub happen once, however often its step is killed and repeated."""

from collections.abc import Callable
from typing import TypeVar

from django.conf import settings
from django.utils import timezone
from django.utils.encoding import force_bytes

from runs.failures import Failure, Outage, Pending
from runs.forges.github.client import RateLimited, Refused
from runs.keys import redactor_for
from runs.models import Run

Written = TypeVar("Written")


def marker(run: Run, what: str) -> str:
    """Goes into what is written, where readers do not see it and we can find it again."""
    return f"<!-- pullsmith:{run.pk}:{what} -->"


def write_once(
    run: Run, name: str, *, find: Callable[[], Written | None], write: Callable[[], Written]
) -> Written:
    if begun_at := run.progress.writes.get(name):
        # The clock is read first: only a look taken after the settling time proves absence.
        unsettled = settings.GITHUB_SETTLE_SECONDS - (timezone.now() - begun_at).total_seconds()
        if (found := find()) is not None:
            return found
        if unsettled > 0:
            message = "GitHub did not confirm a write, which may yet appear."
            raise Outage("github_unconfirmed", message, after=unsettled)
    run.progress.writes[name] = timezone.now()
    run.checkpoint()
    try:
        return write()
    except (Refused, RateLimited, Pending):
        del run.progress.writes[name]
        raise


def withhold_secrets(
    run: Run,
    what: str,
    *contents: str | bytes,
    is_published: Callable[[str], bool] = lambda _: False,
) -> None:
    redactor = redactor_for(run)
    if any(redactor.finds_secret_in(force_bytes(one), is_published) for one in contents):
        raise Failure(
            "secret_in_work",
            f"{what} contains one of this run's own keys or secret variables, so it was not sent "
            "to GitHub. Take the value out, or continue the run and ask the agent to.",
        )
