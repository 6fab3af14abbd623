import os
import re
import signal
import subprocess

import httpx

from tests.install.helpers import wait_until
from tests.install.normal_user import install_wheel, run_as_nobody
from tests.support.scripts import DONE, PROJECT, WRITE_NOTES, changes_in
from tests.support.team import Team

# Where each folder of the checkout is in an installation.
PLACES = {
    "platform": "",
    "runs": "runs",
    "workspaces": "workspaces",
    "templates": "pullsmith/templates",
    "static": "pullsmith/static",
}


def missing_from(site):
    return [
        f"{source}/{name}"
        for source, place in PLACES.items()
        for name in subprocess.check_output(
            ["git", "ls-files"], cwd=PROJECT / source, text=True
        ).splitlines()
        if (PROJECT / source / name).exists() and not (site / place / name).exists()
    ]


def test_a_normal_user_makes_a_pr_from_the_wheel_and_stops_it_with_ctrl_c(
    install, scratch, model, github
):
    server = install(PULLSMITH_GITHUB_URL=github.url, PULLSMITH_ALLOW_HOSTS=model.host)
    (run_as_nobody if os.geteuid() == 0 else install_wheel)(server, scratch)
    [site] = scratch.glob("venv/lib/python*/site-packages")
    assert missing_from(site) == []

    with Team.bootstrapped(server.start(), model, github) as team:
        run = team.run(WRITE_NOTES, DONE)

    assert run.outputs["prUrl"], run
    assert changes_in(team.repo, "main", run.outputs["branch"]) == {"NOTES.md": "A"}
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        assets = re.findall(r'"(/static/[^"]+)"', browser.get("/login").text)
        assert {browser.get(path).status_code for path in assets} == {200}, server.output()
    assert server.postmaster().uids().real == scratch.stat().st_uid != 0
    assert server.data_dir.stat().st_mode & 0o077 == 0
    assert "Warning" not in server.output()

    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(20) == 0
    wait_until(lambda: not server.processes())
