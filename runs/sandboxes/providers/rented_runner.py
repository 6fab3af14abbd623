"""Brings this version's runner to a rented machine, and gives it orders there."""

import functools
import io
import json
import os
import tarfile
from pathlib import Path
from typing import Any

import h11

from pullsmith_runner import rented_machine
from pullsmith_wire.protocol import Boot
from runs.failures import Setback
from runs.sandboxes.providers import Service

_ARCHIVE = rented_machine.INBOX / "runner.tar.gz"
_PACKAGES = ("pullsmith_runner", "pullsmith_wire")
_LEFT_OUT = ("__pycache__", "pi", "ssh")

_UNPACK = (
    f"chmod 700 {rented_machine.INBOX} && rm -rf {rented_machine.CODE}"
    f" && mkdir -m 700 {rented_machine.CODE} && tar -xzof {_ARCHIVE} -C {rented_machine.CODE}"
)
_ORDER = f"cd {rented_machine.CODE} && exec /usr/bin/python3 -m pullsmith_runner.rented_machine"


def order(service: Service, machine_id: str, verb: str, boot: Boot | None = None) -> Any:
    """The boot message holds the token. It travels as a file that only root can reach."""
    script, files = f"{_ORDER} {verb}", {}
    if boot:
        script = f"{_UNPACK} && {script}"
        files = {
            str(_ARCHIVE): _archive(),
            str(rented_machine.BOOT_FILE): json.dumps(boot).encode(),
        }
    output = service.run(machine_id, script, files)
    if not output.succeeded:
        reason = output.stderr.strip().rpartition("\n")[2] or "it did not finish"
        raise Setback("sandbox_unavailable", f"A command in the sandbox failed: {reason}.")
    return json.loads(output.stdout)


@functools.cache
def _archive() -> bytes:
    buffer, sources = io.BytesIO(), Path(rented_machine.__file__).parents[1]
    with tarfile.open(fileobj=buffer, mode="w:gz", dereference=True) as archive:
        for package in _PACKAGES:
            archive.add(sources / package, package, filter=_unless_left_out)
        archive.add(Path(h11.__file__).parent, "h11", filter=_unless_left_out)
        if bundle := os.environ.get("SSL_CERT_FILE"):
            archive.add(bundle, rented_machine.CA_BUNDLE.name)
    return buffer.getvalue()


def _unless_left_out(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if Path(entry.name).name in _LEFT_OUT else entry
