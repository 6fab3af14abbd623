"""`pullsmith restore`: fill an empty install from a backup."""

from argparse import Namespace
from pathlib import Path

from pullsmith.cli.operating import opened


def run(arguments: Namespace) -> None:
    with opened(migrated=False):
        from pullsmith.install.backups.restoring import restore_backup

        manifest, unreadable = restore_backup(Path(arguments.file))
    print(f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
    for name in unreadable:
        print(f"Warning: no key opens {name}. Add its key, or enter it again.")
