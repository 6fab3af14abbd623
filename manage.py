#!/usr/bin/env python
"""Django's command line, against the same database as `pullsmith serve`."""

import os
import sys

from django.core.management import execute_from_command_line

from pullsmith.errors import OperatorError
from pullsmith.install import home, postgres


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "pullsmith.settings")
    try:
        home.prepare()
        with postgres.running():
            execute_from_command_line(sys.argv)
    except OperatorError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
