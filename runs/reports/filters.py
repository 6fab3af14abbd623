"""Narrows a workspace's runs, in the same way for the list page and the API."""

import re
from uuid import UUID

from django.contrib.postgres.search import SearchQuery
from django.db.models import Q, QuerySet
from pydantic import Field

from runs.models import Run, Status
from runs.models.run_search import IS_AUTOMATIC, REPO, TITLE_WORDS
from runs.models.settings import ModeName
from workspaces.models import Membership, User
from workspaces.validation import Input

_MANY_MATCHES = 500


class RunFilter(Input):
    status: Status | None = None
    mode: ModeName | None = None
    started_by: str = Field(
        "",
        max_length=254,
        description="An email address, `me`, or `automation` for triggers and workflows.",
    )
    block_id: UUID | None = None
    repository: str = Field("", max_length=201, description="`owner/name`, or the name alone.")
    q: str = Field("", max_length=200, description="The beginnings of words in the title.")


def find_runs(actor: Membership, wanted: RunFilter) -> QuerySet[Run]:
    exact = wanted.model_dump(
        include={"status", "mode", "block_id"}, exclude_none=True, by_alias=False
    )
    runs = Run.objects.filter(workspace=actor.workspace)
    if wanted.q:
        runs = _titled(runs, wanted.q)
    if wanted.started_by:
        runs = runs.filter(_started_by(actor, wanted.started_by))
    if wanted.repository:
        runs = _in_repository(runs, wanted.repository)
    return runs.filter(**exact)


def _started_by(actor: Membership, who: str) -> Q:
    if who == "automation":
        return IS_AUTOMATIC
    # Looked up first: given the id, PostgreSQL knows whether this person has few runs or many.
    users = [actor.user] if who == "me" else list(User.objects.filter(email__iexact=who))
    return Q(started_by__in=users)


def _in_repository(runs: QuerySet[Run], repository: str) -> QuerySet[Run]:
    owner, _, name = repository.lower().rpartition("/")
    runs = runs.alias(repo=REPO).filter(repo=name)
    return runs.filter(settings__owner__iexact=owner) if owner else runs


def _titled(runs: QuerySet[Run], text: str) -> QuerySet[Run]:
    beginnings = " & ".join(f"{word}:*" for word in re.findall(r"[^\W_]+", text))
    if not beginnings:
        return runs.none()
    query = SearchQuery(beginnings, config="simple", search_type="raw")
    matching = runs.alias(words=TITLE_WORDS).filter(words=query)
    # Asked for the newest, PostgreSQL reads every title until it has a page. That is quick only
    # when many match, so a few are fetched through the index first.
    ids = list(matching.values_list("pk", flat=True)[:_MANY_MATCHES])
    return matching if len(ids) == _MANY_MATCHES else runs.filter(pk__in=ids)
