"""`pullsmith web`: pages, API and gateway, for workers that run elsewhere."""

from argparse import Namespace

from pullsmith.supervision import startup
from pullsmith.supervision.listener import listen


def run(arguments: Namespace) -> None:
    with listen(arguments.host, arguments.port) as listener:
        startup.run(listener=listener, workers=False)
