"""The web child: uvicorn, on the socket whose descriptor is the only argument."""

import logging
import socket
import sys

import uvicorn

from pullsmith import settings
from pullsmith.supervision import garbage, parent_watch


def main() -> None:
    parent_watch.start()
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    logging.getLogger("django.request").addFilter(_is_worth_logging)
    config = uvicorn.Config(
        "pullsmith.asgi:application",
        lifespan="on",
        log_config=None,  # Django's settings configure logging
        access_log=False,
        server_header=False,
        ws_per_message_deflate=False,  # frames are small, and each socket would pack its own copy
        ws_max_size=4096,  # clients have nothing to say, and each could otherwise send 16 MB
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        timeout_keep_alive=75,  # longer than a reverse proxy keeps an idle connection
        timeout_graceful_shutdown=2,  # streams and long polls never end by themselves
    )
    with garbage.never_collected():
        config.load()
    uvicorn.Server(config).run(sockets=[listener])


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A 503 from the health check is its answer, and comes several times in every start."""
    return record.args != ("Service Unavailable", "/healthz")


if __name__ == "__main__":
    main()
