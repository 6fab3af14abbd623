"""How the agent keeps people in the picture, and asks them."""

from typing import Literal

from pydantic import Field

from runs.agent.tools.base import ToolCall
from runs.db.threads import in_database
from runs.models import Attempt, Question
from runs.questions import ask
from runs.trace.events import record
from workspaces.validation import Input


class AskUser(ToolCall):
    """Ask the person who gave you the task, and wait for the answer, which may take hours.

    Only for a decision that is theirs to make and that the repository cannot settle.
    """

    name = "ask_user"

    question: str = Field(min_length=1, max_length=4000)

    async def carry_out(self, attempt: Attempt, call: str) -> str:
        return (await ask(attempt.run, call, Question.Kind.QUESTION, self.question)).answer


class PlanStep(Input):
    text: str = Field(min_length=1, max_length=200)
    status: Literal["pending", "active", "done"] = "pending"


class UpdatePlan(ToolCall):
    """Show people your plan for a task of several steps. Send all of it whenever it changes."""

    name = "update_plan"

    steps: list[PlanStep] = Field(max_length=20)

    async def carry_out(self, attempt: Attempt, call: str) -> str:
        await in_database(record, attempt.run, "plan", steps=self.model_dump()["steps"])
        return "The plan is shown."
