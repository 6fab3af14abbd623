"""`pullsmith doctor`: one line for each requirement."""

import textwrap
from argparse import Namespace

from pullsmith.errors import OperatorError
from pullsmith.install import doctor

_NEEDED_FOR_LIVE = {"data folder", "settings", "database"}


def run(arguments: Namespace) -> None:
    if (arguments.workspace or arguments.repo) and not arguments.live:
        raise OperatorError("--workspace and --repo go with --live.")
    failed = _show(doctor.examine())
    if arguments.live and _NEEDED_FOR_LIVE.isdisjoint(failed):
        from pullsmith.install import live_doctor  # only now is Django set up

        failed += _show(live_doctor.examine(arguments.workspace, arguments.repo))
    if failed:
        raise OperatorError(f"To mend: {', '.join(dict.fromkeys(failed))}.")


def _show(report: doctor.Report) -> list[str]:
    """Returns the names of the checks that failed."""
    failed = []
    for name, finding in report:
        label = f"{finding.verdict:<5} {name:<16} "
        print(label + textwrap.indent(finding.detail, " " * len(label)).lstrip(), flush=True)
        if finding.verdict is doctor.Verdict.FAIL:
            failed.append(name)
    return failed
