"""The words of a commit and a pull request: the user's, else the agent's, else the task's."""

import re

from django.utils.text import Truncator

from pullsmith_wire.text import shorten
from runs.github.text import code_block, code_span, defuse
from runs.models import Run
from runs.models.attempt import Description

_SUBJECT_LENGTH = 72
_MOST_COMMANDS = 20
_EXIT_STATUS = re.compile(r"exited with code (\d+)\s*\Z")


def title(run: Run) -> str:
    words = _agents_words(run).title or Truncator(run.title).chars(_SUBJECT_LENGTH)
    return run.settings.pr_title or defuse(" ".join(words.split()))[:256]


def commit_message(run: Run) -> str:
    return run.settings.commit_message or defuse(_agents_words(run).commit_message) or title(run)


def body(run: Run) -> str:
    warning = verification(run) if run.delivery.verified is False else ""
    closes = f"Closes {run.origin.issue}" if run.origin.issue else ""
    if run.settings.pr_body:
        return _paragraphs([warning, closes, run.settings.pr_body])
    summary = _agents_words(run).body or shorten(run.delivery.content, 20_000)
    task = "\n".join(f"> {line}" for line in shorten(run.settings.task, 8000).splitlines())
    sections = [summary, f"### Task\n\n{task}", _commands(run)]
    evidence = verification(run) if run.delivery.verified else ""
    told = defuse(_paragraphs(sections))
    return _paragraphs([warning, closes, told, evidence, footer(run, "Written")])


def verification(run: Run) -> str:
    """What the runner saw when it last ran the verify command."""
    results = run.events.filter(type="command_result", data__purpose="verify")
    result = results.latest("seq").data
    command = code_span(Truncator(" ".join(result["command"].split())).chars(300))
    verdict = f"### Verified\n\n{command} passed."
    if not run.delivery.verified:
        verdict = (
            f"> [!WARNING]\n> Not verified: {command} still fails, with exit {result['status']}."
        )
    output = code_block(shorten(result["output"].strip(), 3000))
    details = f"<details><summary>Output</summary>\n\n{output}\n\n</details>"
    return defuse(_paragraphs([verdict, details if result["output"].strip() else ""]))


def footer(run: Run, verb: str) -> str:
    return f"---\n{verb} by `{run.model_spec.id}` in [a Pullsmith run]({run.url})."


def _paragraphs(sections: list[str]) -> str:
    return "\n\n".join(filter(None, sections))


def _agents_words(run: Run) -> Description:
    return run.attempts.earliest("created_at").description


def _commands(run: Run) -> str:
    shell = run.events.filter(type__in=["tool_call", "tool_result"], data__name="bash")
    commands, rows = {}, []
    for event in reversed(shell.order_by("-seq")[: 2 * _MOST_COMMANDS]):
        data = event.data
        if event.type == "tool_call":
            commands[data["id"]] = str(data["arguments"].get("command", ""))
        elif command := commands.get(data["id"]):
            one_line = Truncator(" ".join(command.split())).chars(160)
            rows.append(f"- {code_span(one_line)}: {_result(data['output'], data['isError'])}")
    if not rows:
        return ""
    earlier = shell.filter(type="tool_result").count() - len(rows)
    rest = [f"- and {earlier} earlier, in the run's trace"] if earlier else []
    return "### Commands that were run\n\n" + "\n".join([*rows, *rest])


def _result(output: str, is_error: bool) -> str:
    if not is_error:
        return "exit 0"
    status = _EXIT_STATUS.search(output)
    return f"**exit {status[1]}**" if status else "**did not finish**"
