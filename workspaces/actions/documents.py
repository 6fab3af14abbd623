from collections.abc import Mapping
from typing import Any

from django.db import transaction
from pydantic import Field

from workspaces.actions.audit import audit
from workspaces.actions.rows import unique
from workspaces.documents.reading import passages_of
from workspaces.documents.search import index
from workspaces.errors import Invalid
from workspaces.models import Document, Membership, Passage, Role
from workspaces.text_files import Unreadable
from workspaces.validation import Input, parse


class NewDocument(Input):
    name: str = Field(min_length=1, max_length=200)
    text: str = Field("", description="Unless the body is the file itself.")
    replace: bool = Field(False, description="Replace a document of the same name.")


def add_document(actor: Membership, data: Mapping[str, Any], file: bytes | None = None) -> Document:
    actor.require(Role.MEMBER)
    new = parse(NewDocument, data)
    try:
        passages = passages_of(new.text if file is None else file)
    except Unreadable as problem:
        raise Invalid({"text" if file is None else "file": str(problem)}) from None
    return _store(actor, new, passages)


@transaction.atomic
def delete_document(actor: Membership, document: Document) -> None:
    actor.require(Role.MEMBER)
    audit(actor, "document.deleted", document)
    document.delete()


@transaction.atomic
def _store(actor: Membership, new: NewDocument, passages: list[Passage]) -> Document:
    identity = {"workspace": actor.workspace, "name": new.name}
    if new.replace:
        Document.objects.filter(**identity).delete()
    characters = sum(len(passage.text) for passage in passages)
    with unique("name", f"A document named {new.name} exists already."):
        document = Document.objects.create(**identity, characters=characters)
    for passage in passages:
        passage.document, passage.words = document, index(passage.text)
    Passage.objects.bulk_create(passages, batch_size=500)
    audit(actor, "document.added", document)
    return document
