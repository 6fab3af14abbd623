from contextlib import closing
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from whitenoise import WhiteNoise

from pullsmith.web import Application, Receive, Scope, Send

_NOT_FOUND = HTTPStatus.NOT_FOUND, [("Content-Type", "text/plain")], b"There is no such file.\n"


def static_files() -> Application:
    """Straight from the apps' folders, so that there is no collectstatic step.

    WhiteNoise finds the files and decides the headers. Its own server is synchronous, and
    asgiref's adapter for that fails now and then on a connection that is kept alive.
    """
    index = WhiteNoise(None)
    for finder in reversed(list(get_finders())):
        for storage in reversed(getattr(finder, "storages", {}).values()):
            index.add_files(storage.location, prefix=settings.STATIC_URL)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        found = index.files.get(scope["path"])
        status, headers, body = _read(found, scope) if found else _NOT_FOUND
        encoded = [(name.lower().encode(), value.encode()) for name, value in headers]
        await send({"type": "http.response.start", "status": int(status), "headers": encoded})
        await send({"type": "http.response.body", "body": body})

    return serve


def _read(static_file: Any, scope: Scope) -> tuple[HTTPStatus, list[tuple[str, str]], bytes]:
    asked = {
        f"HTTP_{name.decode('latin-1').upper().replace('-', '_')}": value.decode("latin-1")
        for name, value in scope["headers"]
    }
    reply = static_file.get_response(scope["method"], asked)
    if reply.file is None:
        return reply.status, reply.headers, b""
    with closing(reply.file):
        return reply.status, reply.headers, reply.file.read()
