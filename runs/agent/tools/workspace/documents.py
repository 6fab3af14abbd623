from pydantic import Field

from runs.agent.tools.base import Arguments
from runs.agent.tools.workspace.base import as_untrusted
from workspaces.documents.search import search
from workspaces.models import Passage, Workspace


class SearchDocuments(Arguments):
    """Search the documents that the team has uploaded, by keywords. Returns the best passages."""

    name = "search_documents"

    query: str = Field(min_length=1, max_length=512, pattern=r"\w")
    num_results: int = Field(5, ge=1, le=10)

    def search(self, workspace: Workspace) -> str:
        passages = search(workspace, self.query, self.num_results)
        return as_untrusted(list(map(_quote, passages))) if passages else "No document matches."


def _quote(passage: Passage) -> dict[str, object]:
    page = {"page": passage.page} if passage.page else {}
    return {"document": passage.document.name, **page, "text": passage.text}
