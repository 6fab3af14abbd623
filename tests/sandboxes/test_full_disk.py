"""The sandboxes' folder is a small tmpfs, in a mount namespace that only the install is in."""

import shutil

import pytest

from tests.support.scripts import DONE, WRITE_NOTES, Gate, bash
from tests.support.server import Server, scratch_dir
from tests.support.team import Team

DISK_BYTES = 400 * 1024**2


@pytest.fixture
def team(server_env, model, github):
    scratch = scratch_dir()
    server = Server(scratch / "data", server_env)
    (sandboxes := server.data_dir / "sandboxes").mkdir(parents=True)
    small_disk = ["--size", str(DISK_BYTES), "--tmpfs", str(sandboxes)]
    server.program[:0] = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", *small_disk]
    try:
        with server, Team.bootstrapped(server, model, github) as team:
            yield team
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def test_an_agent_that_fills_the_disk_fails_alone_and_keeps_its_last_edit(team):
    gate = Gate()
    modest = team.start(WRITE_NOTES, gate)
    gate.wait()

    hog = team.run(bash("echo last edit > app.py; cat /dev/zero > ~/big; sleep 600"))
    gate.open()

    assert (hog.status, hog.error["code"]) == ("failed", "disk_full"), hog
    assert "disk is full" in hog.error["message"]
    assert b"+last edit" in hog.patch()
    assert modest.wait().status == "succeeded", modest
    assert team.run(WRITE_NOTES, DONE).status == "succeeded"
