"""Plan: the agent explores a disposable checkout and answers with a plan. GitHub is only read."""

from pullsmith_wire.protocol import Job
from runs.agent import prompt
from runs.agent.tools.people import AskUser
from runs.agent.tools.reporting import ReportBlocked
from runs.forges.github.repository import pin_repository, require_branch
from runs.git.survey import Survey
from runs.models import Run
from runs.modes import authoring, turn
from runs.modes.jobs import context_of, make_job, task_of
from runs.modes.transitions import Finish, Next, Transition


def prepare(run: Run) -> Transition:
    repository = pin_repository(run)
    run.progress.start_branch = run.settings.base_branch or repository.default_branch
    require_branch(run, run.progress.start_branch, "baseBranch")
    return Next("clone")


def clone(run: Run) -> Transition:
    authoring.launch_on_branch(run, _job)
    return Next("agent")


def agent(run: Run) -> Transition:
    return Finish() if turn.answer(run) else turn.keep_waiting(run)


def _job(run: Run, facts: Survey) -> Job:
    return make_job(
        run,
        instructions=[prompt.render("plan"), *context_of(run), *facts.not_fetched],
        message=task_of(run),
        builtin_tools=["read", "bash"],
        tools=[ReportBlocked, AskUser],
        keeps_work=False,
    )


STEPS = {"prepare": prepare, "clone": clone, "agent": agent}
