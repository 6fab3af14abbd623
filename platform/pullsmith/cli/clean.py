"""`pullsmith clean`: the hourly clean-up, now."""

from argparse import Namespace

from pullsmith.cli.operating import opened


def run(arguments: Namespace) -> None:
    with opened():
        from runs.engine import retention

        for what, chore in retention.all_chores().items():
            print(f"{what}: {sum(chore())} removed", flush=True)
