"""Blocks and a workflow to start from. They read the `input` that a GitHub trigger gives."""

from typing import Any, NamedTuple

from runs.workflows.transfer.bundle import FORMAT, VERSION, Bundle
from runs.workflows.transfer.importing import Report, import_bundle
from workspaces.errors import NotFound
from workspaces.models import Membership


class ReadyMade(NamedTuple):
    name: str
    description: str
    start_with: str
    blocks: list[dict[str, Any]]
    steps: tuple[dict[str, Any], ...] = ()

    @property
    def bundle(self) -> Bundle:
        workflow = {"name": self.name, "description": self.description, "steps": self.steps}
        content = {"blocks": self.blocks, "workflows": [workflow] if self.steps else []}
        return Bundle.model_validate({"format": FORMAT, "version": VERSION} | content)


def _block(name: str, mode: str, task: str, **more: Any) -> dict[str, Any]:
    return {"name": name, "settings": {"mode": mode, "repo": "<start.repo>", "task": task} | more}


_FIX = _block(
    "Fix a labelled issue",
    "create_pr",
    "Resolve this issue with the smallest change that does it well. If it is a bug, first write "
    "a test that shows it. If it is too unclear to act on, report that instead of guessing."
    "\n\n<start.input>",
)
_REVIEW = _block(
    "Review every PR",
    "review",
    "Review this pull request for bugs, security problems and missing tests. Leave matters of "
    "style to the linters.",
    pullNumber="<start.pullNumber>",
)
_BABYSIT = _block(
    "Babysit a PR",
    "babysit",
    "Fix what the reviewers and the failing checks have found, and change nothing else.",
    pullNumber="<start.pullNumber>",
    reviewSignal="none",
)
_PLAN = _block("Plan a change", "plan", "Plan this change.\n\n<start.input>")
_CREATE = _block("Create a PR", "create_pr", "<start.input>")

READY_MADE = {
    "fix-issue": ReadyMade(
        _FIX["name"],
        "Turns an issue into a draft pull request that links it.",
        "a GitHub trigger for a label or a mention",
        [_FIX],
    ),
    "review-pr": ReadyMade(
        _REVIEW["name"],
        "Posts one review with inline comments, and repeats no finding after a push.",
        "a GitHub trigger for opened and updated pull requests",
        [_REVIEW],
    ),
    "babysit-pr": ReadyMade(
        _BABYSIT["name"],
        "Fixes review findings and failing checks until the pull request is clean. "
        "If you have a review bot, name it in the block.",
        "a GitHub trigger for a label or a mention on a pull request",
        [_BABYSIT],
    ),
    "plan-create-review": ReadyMade(
        "Plan, create, review",
        "Plans a change, carries the plan out, and reviews the pull request.",
        "a repository and a task, or any GitHub trigger for issues",
        [_PLAN, _CREATE, _REVIEW],
        (
            {"name": "plan", "block": _PLAN["name"]},
            {
                "name": "create",
                "block": _CREATE["name"],
                "settings": {"task": "<start.input>\n\nFollow this plan:\n\n<plan.output>"},
            },
            {
                "name": "review",
                "block": _REVIEW["name"],
                "settings": {"pullNumber": "<create.pullNumber>"},
            },
        ),
    ),
}


def add_ready_made(actor: Membership, key: str) -> Report:
    if key not in READY_MADE:
        raise NotFound(f"There is no such template. Choose from {', '.join(READY_MADE)}.")
    return import_bundle(actor, READY_MADE[key].bundle)
