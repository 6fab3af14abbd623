"""Babysit as a mode of its own, and the steps that the authoring modes share with it."""

from collections.abc import Mapping
from typing import Any

from runs.models import Run
from runs.modes import authoring, base, follow
from runs.modes.babysit import fixing, replying, watching
from runs.modes.babysit.stopping import patient
from runs.modes.base import Mode, Step
from runs.modes.repository import forge_of, pin_repository
from runs.modes.transitions import Next, Transition

_FINISH_ROUND = "Check the fixes that are in the working tree, and finish them."


def prepare(run: Run) -> Transition:
    """Only for Babysit as a mode of its own. The authoring modes come in at the next step."""
    repository = pin_repository(run)
    forge_of(run).require_writable(repository)
    run.progress.identity = forge_of(run).identity()
    run.delivery.pull_number = run.settings.pull_number
    return Next("babysit")


def required_as_option(given: Mapping[str, Any]) -> list[str]:
    return _required_for_signal(given) if given.get("babysit") else []


def _required_for_signal(given: Mapping[str, Any]) -> list[str]:
    return ["reviewerMentions"] if given.get("reviewSignal", "bot") == "bot" else []


def _follow_up(earlier: Run, task: str) -> dict[str, Any]:
    if task or follow.has_work(earlier):
        return {"mode": "update_pr", "task": task or _FINISH_ROUND, "babysit": True}
    return follow.same_mode(earlier, task)


STEPS = {
    "babysit": Step("Starting to babysit", patient(watching.begin), is_delivering=False),
    "request_review": Step(
        "Asking for a review", patient(watching.request_review), is_delivering=True
    ),
    "watch": Step("Watching reviews and checks", patient(watching.watch), is_delivering=False),
    "fix": Step("Preparing a round of fixes", patient(fixing.launch), is_delivering=False),
    "fixing": Step("Working on the fixes", fixing.wait, is_delivering=True),
    "check_fix": Step("Checking the fixes", patient(fixing.check), is_delivering=True),
    "push_fix": Step("Pushing the fixes", patient(fixing.push), is_delivering=True),
    "reply": Step("Replying to threads", patient(replying.reply), is_delivering=True),
    "resolve": Step("Resolving threads", patient(replying.resolve), is_delivering=True),
}

MODE = Mode(
    label="Babysit",
    steps={"prepare": Step("Checking the repository", prepare, is_delivering=False), **STEPS},
    settings=(
        *(*base.ALWAYS, *base.REPOSITORY, *base.SANDBOX, *base.PEOPLE, *base.VERIFY),
        *(*base.REVIEWERS, "pullNumber", "skills"),
    ),
    required=lambda given: ["repo", "owner", "pullNumber", *_required_for_signal(given)],
    check=authoring.require_publishing,
    follow_up=_follow_up,
    result="changes",
    pushes=True,
    needs_sandbox=True,
    needs_pull_request=True,
    takes_messages=False,
    always_calls_model=False,
    publishes_without_changes=False,
)
