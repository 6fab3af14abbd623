from typing import Any, cast

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.urls import get_resolver

from pullsmith.web import Application, Receive, Scope, Send
from pullsmith.web.body_limit import limit_bodies
from pullsmith.web.lifespan import lifespan
from pullsmith.web.static import static_files
from pullsmith_wire.protocol import PREFIX
from runs.consumers import websocket_urlpatterns


class _WithoutMiddleware(ASGIHandler):
    """For the gateway, which needs no sessions or CSRF and would pay for them on each call."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # Django would start a thread for each request. These views bring theirs, in `in_database`.
        await self.handle(scope, receive, send)

    def load_middleware(self, is_async: bool = False) -> None:
        none: list[object] = []
        self._view_middleware = self._template_response_middleware = none
        self._exception_middleware = none
        self._middleware_chain = convert_exception_to_response(self._get_response_async)  # type: ignore[attr-defined]


def build_application() -> Application:
    get_resolver().url_patterns  # noqa: B018 (imports every view now, not in the first request)
    site, gateway = cast(Application, ASGIHandler()), cast(Application, _WithoutMiddleware())
    static = static_files()

    async def http(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(f"{PREFIX}/"):
            await gateway(scope, receive, send)
        elif scope["path"].startswith(settings.STATIC_URL):
            await static(scope, receive, send)
        else:
            await site(scope, receive, send)

    routes = {
        "http": limit_bodies(http),
        "websocket": URLRouter(websocket_urlpatterns),
        "lifespan": lifespan,
    }
    application: Application = ProtocolTypeRouter(routes)
    return application
