"""A copy of a migrated database, for tests of anything but the first start, which is slow."""

import hashlib
import shutil
import subprocess
from contextlib import closing

from pullsmith.install import files, home
from tests.support.server import RUNTIME_DIR, Server, scratch_dir

_MIGRATE = """
from pullsmith.install import database, home
home.prepare()
database.set_up_django()
with database.connected():
    database.migrate()
"""


def with_database(data_dir):
    """Put one into a new data folder, and return that folder."""
    files.make_folder(data_dir, 0o711)
    _copy(_original() / "postgres", data_dir)
    return data_dir


def _original():
    root = home.checkout()
    sources = [root / "uv.lock", root / "platform/pullsmith/install/postgres.py"]
    sources += sorted([*root.glob("*/migrations/*.py"), *root.glob("runs/*/migrations/*.py")])
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    folder = RUNTIME_DIR / f"database-{digest[:12]}"
    files.make_folder(RUNTIME_DIR, 0o755)
    with files.locked(RUNTIME_DIR / "database.lock"):
        if not folder.exists():
            with files.staged(folder) as draft:
                _build_in(draft)
    return folder


def _build_in(folder):
    scratch = scratch_dir()
    with closing(Server(scratch / "data")) as install:
        subprocess.run([install.program[0], "-c", _MIGRATE], env=install.env, check=True)
    _copy(scratch / "data/postgres", folder)
    shutil.rmtree(scratch)
    # Tests kill PostgreSQL, but never the machine.
    (folder / "postgres/postgresql.auto.conf").write_text("fsync = off\n")


def _copy(source, folder):
    subprocess.run(["cp", "-a", source, folder], check=True)  # shutil would lose the owner
