"""`pullsmith bootstrap`: an owner, a workspace and an API token, without a browser."""

import json
import os
from argparse import Namespace

from pullsmith.errors import OperatorError
from pullsmith.install import database, home
from workspaces.errors import Refusal

OPTIONS = {"email": "--email", "workspace": "--workspace", "password": "PULLSMITH_PASSWORD"}


def run(arguments: Namespace) -> None:
    home.prepare()
    database.set_up_django()
    with database.connected():
        database.migrate()
        token = _bootstrap(arguments.email, arguments.workspace)
    print(json.dumps({"token": token, "workspace": arguments.workspace, "email": arguments.email}))


def _bootstrap(email: str, slug: str) -> str:
    from workspaces.actions import onboarding

    password = os.environ.get("PULLSMITH_PASSWORD") or None
    try:
        return onboarding.bootstrap(email=email, slug=slug, password=password)
    except Refusal as refusal:
        lines = [f"{OPTIONS.get(name, name)}: {text}" for name, text in refusal.fields.items()]
        raise OperatorError("\n".join(lines) or refusal.message) from None
