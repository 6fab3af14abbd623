from collections.abc import AsyncIterator

from asgiref.sync import sync_to_async
from django.db.models.fields.files import FieldFile
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse

from runs.models import Attachment, Run, Work
from workspaces.errors import NotFound

_PIECE = 1024 * 1024


def download_patch(run: Run) -> HttpResponseBase:
    try:
        response = _latest_patch(run)
    except FileNotFoundError:
        response = _latest_patch(run)  # a newer snapshot replaced it just then
    response["Content-Disposition"] = f'attachment; filename="run-{run.pk.hex[:8]}.patch"'
    return response


def _latest_patch(run: Run) -> HttpResponseBase:
    work = Work.objects.filter(run=run).only("patch").first()
    return download(work.patch, "text/x-diff") if work else HttpResponse(content_type="text/x-diff")


def download(stored: FieldFile, content_type: str) -> StreamingHttpResponse:
    """Under ASGI, Django's own FileResponse reads the whole file into memory first."""
    file = stored.storage.open(stored.name or "")

    async def pieces() -> AsyncIterator[bytes]:
        with file:
            while piece := await sync_to_async(file.read, thread_sensitive=False)(_PIECE):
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
