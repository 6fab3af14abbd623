from django.contrib.postgres.search import SearchQuery, SearchRank, SearchVector
from django.db.models import F, Q, Value

from workspaces.documents.words import words_of
from workspaces.models import Passage, Workspace
from workspaces.models.document import LANGUAGE

_MOST_WORDS = 32


def index(text: str) -> SearchVector:
    """The value for a passage's `words`."""
    return SearchVector(Value(" ".join(words_of(text))), config=LANGUAGE)


def search(workspace: Workspace, query: str, count: int) -> list[Passage]:
    """Passages with all of the words come first. Those with some follow, since models ask whole
    questions, of which few passages have every word."""
    words = words_of(query)[:_MOST_WORDS]
    some = SearchQuery(" | ".join(words), config=LANGUAGE, search_type="raw")
    every = SearchQuery(" ".join(words), config=LANGUAGE)
    found = Passage.objects.filter(document__workspace=workspace, words=some)
    ranked = found.alias(has_all=Q(words=every), rank=SearchRank(F("words"), some))
    best = ranked.order_by("-has_all", "-rank", "pk")
    return list(best.select_related("document").defer("words")[:count])
