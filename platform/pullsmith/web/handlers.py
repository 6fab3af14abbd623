"""Django's ASGI handler in two forms, each without the changes of thread that it does not need.

A change waits for Python's global lock, which under load takes longer than most requests do.
"""

from contextlib import suppress
from typing import Any

from asgiref.sync import sync_to_async
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase

from pullsmith_runner.tasks import first_of


class SiteHandler(ASGIHandler):
    """Pages and API all block. Django would go to a thread and back twice for each middleware."""

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        return await sync_to_async(self.get_response)(request)


class GatewayHandler(ASGIHandler):
    """It needs no middleware, and no signals: its views look after their own connections."""

    def load_middleware(self, is_async: bool = False) -> None:
        none: list[object] = []
        self._view_middleware = self._template_response_middleware = none
        self._exception_middleware = none
        self._middleware_chain = convert_exception_to_response(self._get_response_async)  # type: ignore[attr-defined]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        with suppress(RequestAborted), await self.read_body(receive) as body:
            await first_of(self._answer(scope, body, send), self.listen_for_disconnect(receive))

    async def _answer(self, scope: Any, body: Any, send: Any) -> None:
        request, refusal = self.create_request(scope, body)
        response = await self.get_response_async(request) if request else refusal
        assert response is not None
        await self.send_response(response, send)
