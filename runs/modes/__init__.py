"""What each mode does, as named steps. A step returns what is to happen next."""

from collections.abc import Callable, Mapping

from runs.models import Run
from runs.models.settings import Mode
from runs.modes import babysit, create_pr, follow, local_dev, plan, review, update_pr
from runs.modes.babysit import stopping
from runs.modes.transitions import Transition
from runs.storage.work import left_out_of

Step = Callable[[Run], Transition]

_STEPS: Mapping[str, Mapping[str, Step]] = {
    Mode.CREATE_PR: {**create_pr.STEPS, **babysit.STEPS},
    Mode.UPDATE_PR: {**update_pr.STEPS, **babysit.STEPS},
    Mode.BABYSIT: {"prepare": babysit.prepare, **babysit.STEPS},
    Mode.REVIEW: review.STEPS,
    Mode.PLAN: plan.STEPS,
    Mode.LOCAL_DEV: local_dev.STEPS,
}


def step_of(run: Run) -> Step:
    return follow.follow if run.phase == "follow" else _STEPS[run.mode][run.phase]


def conclude(run: Run) -> None:
    """The mode's last word on a run's outputs and status, however the run came to end."""
    stopping.conclude(run)
    _say_what_is_kept(run)


def _say_what_is_kept(run: Run) -> None:
    """No message promises this by itself, since only now is it known what was stored."""
    error = run.ending.error
    if error and error.code != "work_damaged" and follow.has_work(run):
        lacking = ", apart from what was left out" if left_out_of(run) else ""
        error.message += (
            f" Its last saved changes are kept{lacking}: download the patch, or continue the run."
        )
