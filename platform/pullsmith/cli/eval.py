"""`pullsmith eval`: run a block over a file of cases, publish nothing, and print the figures."""

import asyncio
import re
from argparse import Namespace
from functools import partial

from pullsmith.cli.client import terminal
from pullsmith.cli.client.api import Client, Json
from pullsmith.cli.client.inputs import read_text, settings_in
from pullsmith.cli.client.running import see_through, with_client
from pullsmith.cli.evaluation import figures
from pullsmith.cli.evaluation.cases import Case, read_cases
from pullsmith.errors import OperatorError
from workspaces.text_files import Unreadable

# Each case stands alone, writes nothing to GitHub, and waits for nobody.
_ISOLATED = {
    "mode": "create_pr",
    "publish": False,
    "babysit": False,
    "branchName": "",
    "memoryType": "none",
    "conversationId": "",
    "requireApproval": [],
    "answerTimeoutSeconds": 1,
}
_TAG_OPENING = "<start."


def run(arguments: Namespace) -> None:
    try:
        cases = read_cases(read_text(arguments.file))
    except Unreadable as problem:
        raise OperatorError(terminal.inert(f"{arguments.file}: {problem}")) from None
    if arguments.check:
        terminal.show_json([vars(case) for case in cases])
        return
    summary = figures.summarise(with_client(arguments, partial(_run_all, arguments, cases)))
    if arguments.json:
        terminal.show_json(summary)
    else:
        terminal.show(figures.describe(summary))


async def _run_all(arguments: Namespace, cases: list[Case], client: Client) -> list[Json]:
    block, overrides = await client.find_block(arguments.block), settings_in(arguments)
    task = _task_template((block["settings"] | overrides).get("task", ""))
    common = overrides | _ISOLATED | {"blockId": block["id"], "task": task}
    slots = asyncio.Semaphore(arguments.concurrency)
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(_run_case(client, slots, common, case)) for case in cases]
    except* OperatorError as refusals:
        raise refusals.exceptions[0] from None
    return [task.result() for task in tasks]


def _task_template(task: str) -> str:
    """A block that wraps its input in instructions of its own is measured with them."""
    tags = set(re.findall(r"<start\.([\w.-]+)>", task))
    return task if tags and tags <= {"input", "task"} else "<start.task>"


async def _run_case(client: Client, slots: asyncio.Semaphore, common: Json, case: Case) -> Json:
    await slots.acquire()
    try:
        run = await see_through(client, common | _settings_of(case))
    except OperatorError as refusal:
        # The slot is kept, so that no further case starts while the others are being stopped.
        raise OperatorError(f"{case.place}: {refusal}") from None
    slots.release()
    reason = f" {run['error']['message']}" if run["error"] else ""
    terminal.report(terminal.one_line(f"{case.place}: {run['status']}. {run['url']}{reason}", 500))
    return figures.figures_of(case, run)


def _settings_of(case: Case) -> Json:
    """A case's text goes in as the run's input, where nothing is taken for a tag."""
    # In a command a tag becomes one quoted word, which `eval` turns back into the command.
    verify = "eval <start.verify>" if _TAG_OPENING in case.verify else case.verify
    return {
        "input": {"input": case.task, "task": case.task, "verify": case.verify},
        "baseCommit": case.commit,
        "verifyCommand": verify,
        **({"repo": case.repo} if case.repo else {}),
    }
