from typing import cast

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.urls import get_resolver

from pullsmith.web import Application, Receive, Scope, Send
from pullsmith.web.body_limit import limit_bodies
from pullsmith.web.handlers import BlockingHandler, GatewayHandler
from pullsmith.web.lifespan import lifespan
from pullsmith.web.static import static_files
from pullsmith_wire.protocol import PREFIX
from runs.consumers import websocket_urlpatterns


def build_application() -> Application:
    get_resolver().url_patterns  # noqa: B018 (imports every view now, not in the first request)
    blocking, gateway = (
        cast(Application, BlockingHandler()),
        cast(Application, GatewayHandler()),
    )
    static = static_files()

    async def http(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(f"{PREFIX}/"):
            await gateway(scope, receive, send)
        elif scope["path"].startswith(settings.STATIC_URL):
            await static(scope, receive, send)
        else:
            await blocking(scope, receive, send)

    routes = {
        "http": limit_bodies(http),
        "websocket": URLRouter(websocket_urlpatterns),
        "lifespan": lifespan,
    }
    application: Application = ProtocolTypeRouter(routes)
    return application
