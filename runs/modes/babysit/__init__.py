"""Babysit: carry a pull request to clean. The host enforces every rule, and waiting is only a row.

babysit -> request_review -> watch -> fix -> fixing -> check_fix -> push_fix -> reply -> resolve
                 ^             ^                                                            |
                 +-- pushed ---+------------------------------------------------------------+
"""

from runs.forges.github.repository import pin_repository, read_identity, require_writable
from runs.models import Run
from runs.modes.babysit import fixing, replying, watching
from runs.modes.babysit.stopping import patient
from runs.modes.transitions import Next, Transition


def prepare(run: Run) -> Transition:
    """Only for Babysit as a mode of its own. The authoring modes come in at the next step."""
    require_writable(run, pin_repository(run))
    run.progress.identity = read_identity(run)
    run.delivery.pull_number = run.settings.pull_number
    return Next("babysit")


STEPS = {
    "babysit": patient(watching.begin),
    "request_review": patient(watching.request_review),
    "watch": patient(watching.watch),
    "fix": patient(fixing.launch),
    "fixing": fixing.wait,
    "check_fix": patient(fixing.check),
    "push_fix": patient(fixing.push),
    "reply": patient(replying.reply),
    "resolve": patient(replying.resolve),
}
