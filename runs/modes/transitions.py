"""What a step returns to the engine, and the endings that every mode shares."""

from typing import NamedTuple

from runs.failures import Failure
from runs.models import Run, Status
from runs.models.usage import awaited_call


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
    cause = f"The run used up its {run.settings.time_limit} seconds."
    if awaited := awaited_call(run):
        cause += f" It was waiting for the model: {awaited.failure}"
    return _exhausted("time_limit", cause, "timeoutSeconds")


def out_of_steps(run: Run) -> Failure:
    cause = f"The run used up its {run.settings.max_steps} model calls."
    return _exhausted("step_limit", cause, "maxSteps")


def out_of_money(run: Run, limit: str, shortfall: str) -> Failure:
    """`shortfall` says how the money falls short, in words that follow the limit's name."""
    if limit == "cost_limit":
        cause = f"The run's limit of ${run.settings.max_cost_usd:g} {shortfall}."
        return _exhausted(limit, cause, "maxCostUsd")
    return _exhausted(limit, f"The workspace's monthly budget {shortfall}.", "the budget")


def _exhausted(code: str, cause: str, setting: str) -> Failure:
    return Failure(code, f"{cause} Raise {setting} to allow more.", status=Status.EXHAUSTED)
