"""Starting and stopping, each test on an installation of its own."""

import json
import os
import re
import stat
import subprocess

import httpx

from tests.install.helpers import accepts, bootstrap, query, wait_until
from tests.support.server import RUNTIME_DIR

IS_ROOT = os.geteuid() == 0


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_first_start_prints_a_working_link_and_a_stop_leaves_no_process(install):
    server = install("my data").start()

    wait_until(lambda: "first account" in server.output())
    assert f"Pullsmith is ready at {server.url}\n" in server.output()
    link = re.search(r"first account: (\S+)", server.output())[1]
    assert httpx.get(link, trust_env=False).status_code == 200
    assert mode(server.data_dir) == (0o711 if IS_ROOT else 0o700)
    assert {mode(file) for file in (server.data_dir / "identity").iterdir()} == {0o600}
    assert server.postmaster().uids().real == (60900 if IS_ROOT else os.geteuid())
    assert query(server, "SHOW listen_addresses") == [("",)]

    assert server.stop() == 0
    wait_until(lambda: not server.processes(), seconds=1)
    assert not re.search("Traceback|Warning|WARNING|ERROR", server.output())


def test_after_sigkill_its_children_die_and_the_next_start_adopts_the_database(install):
    server = install().start()
    postmaster = server.postmaster()

    server.kill()

    wait_until(lambda: {p.name() for p in server.processes()} == {"postgres"}, seconds=2)
    server.start()
    assert server.postmaster() == postmaster
    server.stop()
    wait_until(lambda: not server.processes(), seconds=1)


def test_web_and_worker_run_apart_on_an_external_database(install, scratch):
    # Any PostgreSQL will do, so another installation lends its own.
    lender = install("lender")
    hold = "from pullsmith.install import home, postgres; home.prepare(); postgres.ensure_started()"
    subprocess.run([lender.program[0], "-c", hold], env=lender.env, check=True)
    url = f"postgres://pullsmith@/pullsmith?host={lender.data_dir / 'postgres'}"
    server = install(DATABASE_URL=url)

    # Both at once, so that they race to create the secrets and to migrate.
    worker = server.launch("worker")
    server.process = server.launch("web", "--port", str(server.port))
    server.wait_until_healthy()

    assert accepts(server, bootstrap(server)["token"])
    assert query(lender, "SELECT email FROM workspaces_user") == [("ada@example.com",)]
    assert not (server.data_dir / "postgres").exists()
    worker.terminate()
    assert (server.stop(), worker.wait(20)) == (0, 0)
    assert "Traceback" not in server.output()


def test_the_installed_runtime_has_a_catalog_and_a_working_npm(install):
    server = install()
    script = (
        "from pullsmith.install import home, runtime; home.prepare(); print(runtime.ensure().name)"
    )
    name = subprocess.check_output([server.program[0], "-c", script], env=server.env, text=True)
    pi = RUNTIME_DIR / name.strip()

    models = json.loads((pi / "catalog.json").read_text())

    assert any(model["provider"] == "anthropic" for model in models)
    for program in ("npm", "npx"):
        subprocess.run([program, "--version"], env={"PATH": str(pi / "bin")}, check=True)
