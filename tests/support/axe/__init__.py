"""Deque's axe-core, installed from its lock on first use."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from pullsmith.install import runtime
from tests.support.server import RUNTIME_DIR

_HERE = Path(__file__).parent
_RUN = """async ([exclude, options]) => (await axe.run({ exclude }, options)).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} (${nodes.length} in all)`)"""


def axe_script():
    digest = hashlib.sha256((_HERE / "package-lock.json").read_bytes()).hexdigest()
    folder = RUNTIME_DIR / f"axe-{digest[:12]}"
    runtime.install_once(folder, _install)
    return folder / "node_modules" / "axe-core" / "axe.min.js"


def serious_findings(page, *, only=(), leave_out=()):
    """The page must have loaded `axe_script()`. `only` names rules, and `leave_out` selectors."""
    # "region" is slow, and its findings are never serious.
    rules = {"runOnly": list(only)} if only else {"rules": {"region": {"enabled": False}}}
    options = {"preload": False, "resultTypes": ["violations"], **rules}
    return page.evaluate(_RUN, [list(leave_out), options])


def _install(folder):
    for name in ("package.json", "package-lock.json"):
        shutil.copy(_HERE / name, folder)
    tools = runtime.ensure() / "bin"
    command = [tools / "node", tools / "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(command, cwd=folder, check=True, timeout=runtime.INSTALL_SECONDS)
