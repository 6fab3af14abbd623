from collections.abc import AsyncIterator
from typing import IO

from django.core.files import File
from django.db.models.fields.files import FieldFile
from django.http import HttpResponseBase, StreamingHttpResponse

from runs.models import Attachment, Run
from runs.storage.redacted_patch import without_secrets
from runs.storage.transfers import in_transfer
from runs.storage.work import Damaged, open_latest_patch
from runs.variables.hiding import Hidden
from workspaces.errors import Conflict, NotFound
from workspaces.redaction import Redactor

_PIECE = 1024 * 1024


def download_patch(run: Run) -> HttpResponseBase:
    try:
        response = send_file(File(_patch_for_people(run)), "text/x-diff")
    except Damaged as failure:
        raise Conflict(failure.message) from None
    response["Content-Disposition"] = f'attachment; filename="run-{run.pk.hex[:8]}.patch"'
    return response


def _patch_for_people(run: Run) -> IO[bytes]:
    patch, secrets = open_latest_patch(run), Hidden.if_readable(run.hidden_sealed).secrets
    return without_secrets(patch, Redactor((), secrets)) if secrets else patch


def download(stored: FieldFile, content_type: str) -> StreamingHttpResponse:
    return send_file(stored.storage.open(stored.name or ""), content_type)


def send_file(file: "File[bytes]", content_type: str) -> StreamingHttpResponse:
    """Under ASGI, Django's own FileResponse reads the whole file into memory first."""

    async def pieces() -> AsyncIterator[bytes]:
        with file:
            while piece := await in_transfer(file.read, _PIECE):
                yield piece

    return StreamingHttpResponse(
        pieces(), content_type=content_type, headers={"Content-Length": str(file.size)}
    )


def download_attachment(attachment: Attachment) -> HttpResponseBase:
    try:
        response = download(attachment.file, attachment.content_type)
    except FileNotFoundError:
        raise NotFound("The attachment's file is no longer stored.") from None
    response["X-Content-Type-Options"] = "nosniff"
    response["Cache-Control"] = "private, max-age=3600"
    return response
