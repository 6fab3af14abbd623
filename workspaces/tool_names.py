"""The names by which a block selects workspace tools, and by which the workspace denies them.

`slack`, `email`, `documents`, a tool credential's name, or NAME/TOOL for one tool of an MCP server.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from workspaces.credentials.providers import DOCUMENTS, TOOL_ALIASES
from workspaces.models import Credential, Workspace

BUILT_IN = (*TOOL_ALIASES, DOCUMENTS)


class UnknownTool(ValueError):
    pass


@dataclass(frozen=True)
class Choice:
    credential: Credential | None  # the documents have none
    tool: str = ""  # blank: all that it has

    @property
    def provider(self) -> str:
        return self.credential.provider if self.credential else DOCUMENTS

    def is_among(self, names: Iterable[str]) -> bool:
        """Here `slack` and `email` stand for every credential of theirs, not only the default."""
        if self.credential is None:
            return DOCUMENTS in names
        own = (self.credential.name, f"{self.credential.name}/{self.tool}")
        return any(name in own or TOOL_ALIASES.get(name) == self.provider for name in names)


def tool_credentials(workspace: Workspace) -> list[Credential]:
    tools = Credential.objects.filter(workspace=workspace, kind=Credential.Kind.TOOL)
    return list(tools.order_by("name"))


def look_up(name: str, credentials: list[Credential]) -> Choice:
    if name == DOCUMENTS:
        return Choice(None)
    defaults = {each.provider: each for each in credentials if each.is_default}
    named = {alias: defaults.get(provider) for alias, provider in TOOL_ALIASES.items()}
    named |= {each.name: each for each in credentials}
    owner, slash, tool = name.partition("/")
    credential = named.get(owner)
    if name in TOOL_ALIASES and credential is None:
        raise UnknownTool(f"{name} is not connected. An admin can do that on the Tools page.")
    if credential is None or (slash and not (tool and credential.provider == "mcp")):
        raise UnknownTool(f"There is no tool {name}. Choose from {', '.join([*named, DOCUMENTS])}.")
    return Choice(credential, tool)


def select(workspace: Workspace, names: Iterable[str]) -> list[Choice]:
    credentials = tool_credentials(workspace)
    choices = {name: look_up(name, credentials) for name in names}
    for name, choice in choices.items():
        if choice.is_among(workspace.denied_tools):
            raise UnknownTool(f"The workspace denies {name}. An admin can change that.")
    return list(choices.values())


def after_renaming(name: str, *, old: str, new: str) -> str:
    """What selects the same tool once its credential has another name."""
    owner, slash, tool = name.partition("/")
    return f"{new}{slash}{tool}" if owner == old and name not in BUILT_IN else name
