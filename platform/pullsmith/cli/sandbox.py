"""`pullsmith sandbox build`: the image from which E2B and Daytona start their machines."""

import sys
from argparse import Namespace
from typing import cast

from django.conf import settings

from pullsmith.errors import OperatorError
from pullsmith.install import database
from runs.failures import Failure
from runs.sandboxes.base import ImageBuilder
from runs.sandboxes.registry import PROVIDERS, capabilities_of


def run(arguments: Namespace) -> None:
    database.set_up_django()
    from runs.sandboxes.providers import recipe

    if arguments.print:
        print(f"FROM {recipe.base()}", *(f"RUN {step}" for step in recipe.commands()), sep="\n")
        return
    in_use = [name for name in settings.SANDBOX_PROVIDERS if capabilities_of(name).builds_image]
    names = arguments.provider or in_use
    if not names:
        raise OperatorError(
            "There is nothing to build, because bubblewrap uses the host's own tools. "
            "Name e2b or daytona in PULLSMITH_SANDBOX, or with --provider."
        )
    if problems := [problem for name in names if (problem := _build(name))]:
        raise OperatorError("\n".join(problems))


def _build(name: str) -> str | None:
    """Returns what went wrong, so that one service's trouble does not hold up the other."""
    from runs.sandboxes import provisioning

    builder = cast(ImageBuilder, provisioning.provider(name))
    try:
        image = builder.build_image(lambda text: print(text.rstrip(), file=sys.stderr))
    except Failure as failure:
        return failure.message
    print(f"{name}: {image} is ready.", flush=True)
    if (chosen := provisioning.specification(name).image) not in ("", image):
        print(f"{PROVIDERS[name].image_setting} names {chosen}. Unset it to use the new one.")
    return None
