"""Makes a follow-up carry on from the run that it follows: its pull request, or its patch."""

from collections.abc import Iterator

from django.core.files import File

from runs.models import Run, Work
from runs.models.settings import Mode
from runs.modes.transitions import Next, Transition

# They were for the first commit and the new pull request, and would now overwrite people's edits.
_USED_UP = {
    **dict.fromkeys(("base_branch", "base_commit", "branch_name"), ""),
    **dict.fromkeys(("pr_title", "pr_body", "commit_message"), ""),
    "pr_state": "preserve",
    "pull_number": None,
}


def follow(run: Run) -> Transition:
    """The first step of a follow-up that was queued before its predecessor had an outcome."""
    adopt_branch(run)
    return Next("prepare")


def adopt_branch(run: Run) -> None:
    if branch := next((one.delivery.branch for one in ancestors(run) if one.delivery.branch), None):
        _become(run, Mode.UPDATE_PR, **_USED_UP, target_branch=branch)


def start_over(run: Run) -> Transition:
    """The pull request that was to be continued is merged or gone, so open another."""
    bases = (one.progress.base_branch for one in ancestors(run) if one.mode == Mode.CREATE_PR)
    _become(run, Mode.CREATE_PR, target_branch="", pull_number=None, base_branch=next(bases, ""))
    return Next("prepare")


def inherit_work(run: Run) -> Run | None:
    """Copy the changes that earlier runs left unpublished, and return the run that made them."""
    for earlier in ancestors(run):
        work = Work.objects.filter(run=earlier).first()
        if earlier.progress.pushed_sha or (work and not work.changed_files):
            return None
        if earlier.error and earlier.error.code == "patch_conflict":
            return None  # or no later turn could ever start
        if work:
            if not Work.objects.filter(run=run).exists():
                _copy(work, run)
            return earlier
    return None


def _copy(work: Work, run: Run) -> None:
    with work.patch.open("rb") as patch:
        name = work.patch.storage.save(f"work/{run.pk}.patch", File(patch))
    fields = ("base_sha", "changed_files", "diff", "digest")
    Work.objects.create(run=run, patch=name, **{field: getattr(work, field) for field in fields})


def _become(run: Run, mode: Mode, **settings: object) -> None:
    run.mode, run.settings = mode, run.settings.model_copy(update={"mode": mode, **settings})


def ancestors(run: Run) -> Iterator[Run]:
    earlier = run.follows
    while earlier:
        yield earlier
        earlier = earlier.follows
