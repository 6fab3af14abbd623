"""`pullsmith demo`: the real product, against a scripted model and a stand-in for GitHub."""

import socket
from argparse import Namespace
from contextlib import ExitStack, suppress

from pullsmith.errors import OperatorError
from pullsmith.install import home
from pullsmith.supervision import signals

try:
    from pullsmith_demo import launch
    from pullsmith_demo.install import NotStarted
except ModuleNotFoundError as error:
    raise OperatorError(
        f"The demo needs the extra `demo`, and {error.name} is missing. "
        "Install pullsmith[demo], or run bin/start --demo in a checkout."
    ) from None


def run(arguments: Namespace) -> None:
    _require_free(arguments.port)
    home.load_env_file()
    signals.interrupt_on_stop()
    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        try:
            install = launch.start(arguments.port, home.runtime_dir(), cleanup)
            install.wait()
            raise OperatorError(f"The server ended:\n{install.output()}")
        except NotStarted as error:
            raise OperatorError(str(error)) from None
        finally:
            signals.ignore_stop()


def _require_free(port: int) -> None:
    """Otherwise a real install on this port would answer the health check in the demo's place."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        message = f"Cannot listen on port {port}: {error}. Choose another with --port."
        raise OperatorError(message) from None
