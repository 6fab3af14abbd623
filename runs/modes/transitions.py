"""What a step returns to the engine, and the endings that every mode shares."""

from typing import NamedTuple

from runs.failures import Failure
from runs.models import Run, Status


class Next(NamedTuple):
    step: str


class Wait(NamedTuple):
    """Execute this step again after a while, or sooner if the run is woken."""

    seconds: float
    status: Status = Status.RUNNING
    counts_as_time: bool = True


class Finish(NamedTuple):
    status: Status = Status.SUCCEEDED


Transition = Next | Wait | Finish


def out_of_time(run: Run) -> Failure:
    return _exhausted("time_limit", f"its {run.settings.time_limit} seconds", "timeoutSeconds")


def out_of_steps(run: Run) -> Failure:
    return _exhausted("step_limit", f"its {run.settings.max_steps} model calls", "maxSteps")


def out_of_money(run: Run, limit: str) -> Failure:
    if limit == "cost_limit":
        return _exhausted(limit, f"what ${run.settings.max_cost_usd:g} allows", "maxCostUsd")
    return _exhausted(limit, "the workspace's monthly budget", "the budget")


def _exhausted(code: str, what: str, setting: str) -> Failure:
    message = f"The run used up {what}. Its work so far is kept. Raise {setting} to allow more."
    return Failure(code, message, status=Status.EXHAUSTED)
