"""Turns the names that a block selects into the tools that its model is offered."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from django.db import transaction

from pullsmith_wire.protocol import ToolSpec
from runs.agent.tools.base import ToolError
from runs.agent.tools.workspace import portable
from runs.agent.tools.workspace.calling import SENDERS, needs_approval
from runs.agent.tools.workspace.documents import SearchDocuments
from runs.agent.tools.workspace.mcp_tools import RemoteTool, list_tools
from runs.db.threads import outside_database
from runs.failures import Failure
from runs.models import OfferedTool, Run
from workspaces.models import Credential
from workspaces.tool_names import Choice, UnknownTool, select

_MOST_TOOLS = 100  # OpenAI takes 128, ours included
_LARGEST_SPECS = 400_000


class _Candidate(NamedTuple):
    choice: Choice
    spec: ToolSpec
    writes: bool
    name_parts: tuple[str, ...]


def offer(run: Run) -> tuple[list[ToolSpec], list[str]]:
    """Return the tools' specs, and the names of those whose calls a person must approve."""
    if not run.settings.tools:
        return [], []
    specs, tools = [], dict[str, OfferedTool]()
    for candidate in _allowed_candidates(run):
        name = portable.tool_name(*candidate.name_parts, taken=tools)
        specs.append(candidate.spec | {"name": name})
        tools[name] = _row(run, name, candidate)
    _require_fit(specs)
    with transaction.atomic():
        run.offered_tools.all().delete()
        OfferedTool.objects.bulk_create(tools.values())
    return specs, [name for name, tool in tools.items() if needs_approval(run, tool)]


def _allowed_candidates(run: Run) -> list[_Candidate]:
    try:
        candidates = list(_candidates(select(run.workspace, run.settings.tools)))
    except (UnknownTool, ToolError) as problem:
        raise Failure("tool_unavailable", f"The tools could not be prepared. {problem}") from None
    return [each for each in candidates if not each.choice.is_among(run.workspace.denied_tools)]


def _candidates(choices: list[Choice]) -> Iterator[_Candidate]:
    credentials = list(dict.fromkeys(choice.credential for choice in choices))
    providers = [credential.provider for credential in credentials if credential]
    for credential in credentials:
        if credential is None:
            yield _Candidate(Choice(None), SearchDocuments.spec(), False, (SearchDocuments.name,))
        elif credential.provider in SENDERS:
            yield _sender(credential, is_alone=providers.count(credential.provider) == 1)
        else:
            wanted = {choice.tool for choice in choices if choice.credential == credential}
            yield from (_remote(credential, tool) for tool in _listed(credential, wanted))


def _sender(credential: Credential, *, is_alone: bool) -> _Candidate:
    spec = SENDERS[credential.provider].spec()
    parts = (spec["name"],) if is_alone else (spec["name"], credential.name)
    return _Candidate(Choice(credential), spec, True, parts)


def _listed(server: Credential, wanted: set[str]) -> list[RemoteTool]:
    tools = outside_database(list_tools(server))
    names = [tool.name for tool in tools]
    if missing := sorted(wanted - {"", *names}):
        has = ", ".join(names)[:1000] or "none"
        raise UnknownTool(f"{server.name} has no tool {missing[0]}. It has {has}.")
    return [tool for tool in tools if wanted & {"", tool.name}]


def _remote(server: Credential, tool: RemoteTool) -> _Candidate:
    description = f"From the MCP server {server.name}, in its own words: {tool.description}"
    parameters = portable.parameters(tool.input_schema)
    spec = ToolSpec(name=tool.name, description=description, parameters=parameters)
    # No name of Pi's or of ours starts like this.
    parts = ("mcp", server.name, tool.name)
    return _Candidate(Choice(server, tool.name), spec, not tool.read_only, parts)


def _row(run: Run, name: str, candidate: _Candidate) -> OfferedTool:
    choice = candidate.choice
    return OfferedTool(
        run=run,
        name=name,
        provider=choice.provider,
        credential=choice.credential,
        remote_name=choice.tool,
        writes=candidate.writes,
    )


def _require_fit(specs: list[ToolSpec]) -> None:
    if len(specs) > _MOST_TOOLS or len(json.dumps(specs)) > _LARGEST_SPECS:
        raise Failure(
            "too_many_tools",
            f"These {len(specs)} tools are more than a model can take. "
            "Select those that the task needs, each as NAME/TOOL.",
        )
