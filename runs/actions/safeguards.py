"""A mode ignores settings that it does not use, but never one that is to hold the run back."""

from pullsmith_wire.protocol import BROWSER, PUBLISH
from runs.agent.tools import TOOLS
from runs.models.settings import Mode, Settings
from runs.modes.authoring import EDITING_TOOLS
from workspaces.errors import Invalid

_GATABLE = (PUBLISH, *EDITING_TOOLS, BROWSER, *TOOLS)
_USED_BY_REVIEW = {PUBLISH, "read", "submit_review", "web_search"}
_ALWAYS_PUBLISHING = (Mode.UPDATE_PR, Mode.REVIEW, Mode.BABYSIT)


def check_safeguards(settings: Settings) -> None:
    _check_publish(settings)
    _check_approvals(settings)
    if settings.mode == Mode.LOCAL_DEV and settings.network == "none":
        raise Invalid({"network": "Local Dev cannot close the network of your own machine."})


def _check_publish(settings: Settings) -> None:
    if settings.publish:
        return
    if settings.mode in _ALWAYS_PUBLISHING:
        problem = f"{settings.mode.label} always writes to GitHub. Only Create PR can hold back."
        raise Invalid({"publish": problem})
    if settings.mode == Mode.CREATE_PR and settings.babysit:
        raise Invalid({"babysit": "With `publish` off there is no pull request to babysit."})


def _check_approvals(settings: Settings) -> None:
    # A misspelt name would leave the tool ungated, and nobody would notice.
    gatable = (*_GATABLE, *settings.tools)
    for name in settings.require_approval:
        if name in _USED_BY_REVIEW and settings.mode == Mode.REVIEW:
            raise Invalid({"requireApproval": f"Review Code cannot wait for approval of {name}."})
        if name not in gatable:
            problem = f"There is no tool {name}. Choose from {', '.join(gatable)}."
            raise Invalid({"requireApproval": problem})
        if name == PUBLISH and settings.mode == Mode.LOCAL_DEV:
            problem = "Local Dev publishes nothing. Name write, edit and bash."
            raise Invalid({"requireApproval": problem})
