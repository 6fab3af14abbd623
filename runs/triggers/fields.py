"""What a person or a program says about a trigger."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from runs.actions.pasted import full_name
from runs.triggers.models import EventType, Kind
from runs.triggers.schedule import check_cron, check_zone
from workspaces.validation import Input, Name

COMMON = ("name", "enabled", "hourly_cap")
USED_BY = {
    Kind.CRON: ("cron", "timezone", "input"),
    Kind.WEBHOOK: ("secret",),
    Kind.GITHUB: (
        *("repo", "events", "label", "mention", "include_drafts"),
        *("quiet_seconds", "poll_seconds", "github_credential"),
    ),
}
REQUIRED_BY = {Kind.CRON: ("cron",), Kind.WEBHOOK: ("secret",), Kind.GITHUB: ("repo",)}

_SHORTEST_POLL = 5


def _check_mention(phrase: str) -> str:
    if not re.match(r"[@/]\w", phrase):
        raise ValueError("Start it with @ or /, as in @pullsmith or /fix.")
    return " ".join(phrase.split())


def _check_poll(seconds: int) -> int:
    if 0 < seconds < _SHORTEST_POLL:
        raise ValueError(f"Give at least {_SHORTEST_POLL}, or 0 to rely on webhooks alone.")
    return seconds


Cron = Annotated[str, Field(max_length=200), AfterValidator(check_cron)]
Zone = Annotated[str, Field(max_length=64), AfterValidator(check_zone)]
Repo = Annotated[str, Field(max_length=500), AfterValidator(full_name)]
Mention = Annotated[str, Field(max_length=100), AfterValidator(_check_mention)]
PollSeconds = Annotated[int, Field(ge=0, le=86_400), AfterValidator(_check_poll)]


class TriggerChange(Input):
    """What is left out or null stays as it is."""

    name: Name | None = None
    kind: Kind | None = Field(None, description="It cannot be changed.")
    block_id: str | None = Field(None, description="Either this or `workflowId`.")
    workflow_id: str | None = None
    enabled: bool | None = None
    hourly_cap: int | None = Field(None, ge=1, le=10_000, description="Default: 60.")

    cron: Cron | None = Field(None, description="Kind `cron`: five fields.")
    timezone: Zone | None = Field(None, description="Kind `cron`. Default: UTC.")
    input: dict[str, Any] | None = Field(None, description="Kind `cron`: each run's input.")

    secret: str | None = Field(
        None, min_length=1, max_length=1000, repr=False, description="Kind `webhook`."
    )

    repo: Repo | None = Field(None, description="Kind `github`, like all that follow.")
    events: list[EventType] | None = Field(
        None, min_length=1, description="Default: `label` and `mention`."
    )
    label: Name | None = Field(None, description="Default: pullsmith.")
    mention: Mention | None = Field(None, description="Default: @pullsmith.")
    include_drafts: bool | None = None
    quiet_seconds: int | None = Field(
        None, ge=0, le=3600, description="The wait for a further push. Default: 15."
    )
    poll_seconds: PollSeconds | None = Field(None, description="Default: 60. Never: 0.")
    github_credential: str | None = Field(
        None, max_length=100, description="Blank: the block's, or else the default."
    )


class NewTrigger(TriggerChange):
    name: Name
    kind: Kind
