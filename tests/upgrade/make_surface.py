"""Lists the names that a release's docs show. Run it like `make.py`."""

import gzip
import json
import os
import re
import sys
from argparse import _SubParsersAction
from pathlib import Path

import django

from pullsmith.cli.parser import build_parser

INTERNAL_VARIABLES = {"PULLSMITH_ROLE", "PULLSMITH_RUNNER_DIR", "PULLSMITH_DEMO"}


def main(out):
    surface = {
        "commands": commands(),
        "variables": sorted(first_cells(page("configuration"), r"[A-Z\d_]+") - INTERNAL_VARIABLES),
        "settings": sorted(settings()),
        "eventTypes": sorted(first_cells(page("api"), "[a-z_]+") - {"type"}),
    }
    (out / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")
    (out / "openapi.json.gz").write_bytes(gzip.compress(json.dumps(openapi()).encode(), mtime=0))


def commands():
    [group] = [one for one in build_parser()._actions if isinstance(one, _SubParsersAction)]
    return {
        name: sorted(set(re.findall(r"--[a-z-]+", parser.format_usage())))
        for name, parser in group.choices.items()
    }


def page(name):
    return Path(f"docs/{name}.md").read_text()


def first_cells(text, pattern):
    rows = re.findall(r"(?m)^\|([^|]*)\|", text)
    return {name for cell in rows for name in re.findall(f"`({pattern})`", cell)}


def settings():
    section = page("modes").partition("## Settings")[2].partition("## Tags")[0]
    return first_cells(section, r"\w+")


def openapi():
    os.environ["DJANGO_SETTINGS_MODULE"] = "pullsmith.settings"
    os.environ["PULLSMITH_SECRET_KEY"] = "unused"
    django.setup()
    from django.test import Client

    return Client(SERVER_NAME="127.0.0.1").get("/api/v1/openapi.json").json()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
