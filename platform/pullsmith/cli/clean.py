"""`pullsmith clean`: the hourly clean-up, now."""

from argparse import Namespace

from pullsmith.cli.operating import opened


def run(arguments: Namespace) -> None:
    with opened():
        from runs import upkeep

        for what, chore in (upkeep.OF_EACH_HOST | upkeep.SHARED).items():
            print(f"{what}: {sum(chore())} removed", flush=True)
