"""How a reviewer's reading tools look to the model. The runner carries them out."""

from typing import Literal

from pydantic import Field

from runs.agent.tools.base import Arguments


class _Paged(Arguments):
    offset: int = Field(1, ge=1, description="The first line of the result to return.")
    limit: int | None = Field(None, ge=1, description="The most lines to return.")


class Ls(_Paged):
    """List a folder of the repository, as it is at the pull request's head."""

    name = "ls"

    path: str = "."


class Read(_Paged):
    """Read a file of the repository, with line numbers."""

    name = "read"

    path: str
    version: Literal["head", "base"] = Field("head", description="`base`: before the change.")


class Grep(_Paged):
    """Search the repository at the pull request's head."""

    name = "grep"

    pattern: str = Field(max_length=1000, description="An extended regular expression.")
    path: str = Field(".", description="A file or folder to search in.")
    ignore_case: bool = False


class Diff(_Paged):
    """Show how the pull request changes one file. With no path, list the changed files."""

    name = "diff"

    path: str = ""


READING_TOOLS = (Ls, Read, Grep, Diff)
