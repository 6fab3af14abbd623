"""Installs Pullsmith from its wheel, and lets tests that run as root start it as a normal user.

That user cannot enter root's home, where this Python and its packages may be. So it gets a
virtual environment of its own, made of parts that it can reach.
"""

import os
import pwd
import shutil
import stat
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from pullsmith.install import home, runtime
from tests.support.server import RUNTIME_DIR, Server


def install_wheel(server: Server, folder: Path) -> None:
    """Point the server at a new installation in `folder`. It borrows our dependencies."""
    [wheel] = WheelBuilder(str(home.checkout())).build(directory=str(folder), versions=["standard"])
    site = _make_environment(folder)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    server.program[0] = str(folder / "venv/bin/python")
    server.popen_options["cwd"] = folder
    server.env.pop("PYTHONPATH", None)


def run_as_nobody(server: Server, folder: Path) -> int:
    """Make `folder`, which must hold the data folder, that user's home. Return the uid."""
    user = pwd.getpwnam("nobody")
    install_wheel(server, folder)
    server.popen_options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    server.env |= {"HOME": str(folder), "PATH": os.defpath}
    server.env["PULLSMITH_RUNTIME_DIR"] = str(folder / "runtime")
    pi = _borrow_pi(server, folder / "runtime")
    for path in (folder, pi.parent, pi, pi / "compile-cache"):
        os.chown(path, user.pw_uid, user.pw_gid)
    return user.pw_uid


def _make_environment(folder: Path) -> Path:
    venv = folder / "venv"
    subprocess.run([_find_python(), "-m", "venv", "--without-pip", venv], check=True)
    packages = Path(sysconfig.get_path("purelib"))
    if not _is_reachable(packages):
        packages = shutil.copytree(packages, folder / "packages", copy_function=_link_or_copy)
    (site,) = venv.glob("lib/python*/site-packages")
    # Python reads no further .pth files there, so the one that leads to the checkout is left out.
    (site / "dependencies.pth").write_text(f"{packages}\n")
    return site


def _find_python() -> Path:
    name = "python{}.{}".format(*sys.version_info)
    for candidate in (Path(sys.executable).resolve(), Path("/usr/bin", name)):
        if candidate.exists() and _is_reachable(candidate):
            return candidate
    pytest.fail(f"Install {name} where a normal user can run it, such as /usr/bin.")


def _borrow_pi(server: Server, target: Path) -> Path:
    """npm's settings and cache are root's too, so root installs Pi and passes on a copy."""
    name = runtime.pi_dir().name
    script = "from pullsmith.install import home, runtime; home.prepare(); runtime.ensure()"
    env = os.environ | {
        "PULLSMITH_DATA_DIR": str(server.data_dir.with_name("root-data")),
        "PULLSMITH_RUNTIME_DIR": str(RUNTIME_DIR),
    }
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    pi = shutil.copytree(
        RUNTIME_DIR / name,
        target / name,
        symlinks=True,
        ignore=shutil.ignore_patterns("compile-cache"),
        copy_function=_link_or_copy,
    )
    (pi / "compile-cache").mkdir()
    return pi


def _is_reachable(path: Path) -> bool:
    steps = (path, *path.parents)
    return os.geteuid() != 0 or all(step.stat().st_mode & stat.S_IXOTH for step in steps)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
