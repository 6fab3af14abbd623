"""`pullsmith worker`: steps and sandboxes, for a web server that runs elsewhere."""

from argparse import Namespace

from pullsmith.supervision import startup


def run(arguments: Namespace) -> None:
    startup.run(listener=None, workers=True)
