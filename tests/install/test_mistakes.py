"""Each of an operator's mistakes gets its cause and remedy in two lines at most."""

import os
import socket

import pytest

from tests.install.helpers import refusal
from tests.support.server import free_port


def serve(server):
    return refusal(server.command("serve", "--port", str(server.port)))


def test_a_port_in_use_leaves_nothing_behind(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = install(port=taken.getsockname()[1])
        error = serve(server)

    assert f"port {server.port} of 127.0.0.1: address already in use" in error
    assert "--port" in error
    assert not server.data_dir.exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PULLSMITH_SANDBOX", "docker"),
        ("PULLSMITH_WORKERS", "0"),
        ("PULLSMITH_DEMO", "maybe"),
        ("PULLSMITH_PUBLIC_URL", "code.example.com"),
        ("PULLSMITH_PUBLIC_URL", "https://example.com/code"),
        ("DATABASE_URL", "mysql://ada:hunter2@localhost/app"),
        ("EMAIL_URL", "ada:hunter2@localhost"),
    ],
)
def test_a_bad_setting_is_named(install, name, value):
    error = serve(install(**{name: value}))

    assert error.startswith(name)
    assert "hunter2" not in error


def test_an_unreachable_database_is_reported_without_its_password(install):
    error = serve(install(DATABASE_URL=f"postgres://ada:hunter2@127.0.0.1:{free_port()}/app"))

    assert "Check DATABASE_URL" in error
    assert "hunter2" not in error


def test_an_unreachable_npm_registry_leaves_no_half_of_pi_and_no_process(install, scratch):
    server = install(
        PULLSMITH_RUNTIME_DIR=str(scratch / "runtime"),
        NPM_CONFIG_REGISTRY=f"http://127.0.0.1:{free_port()}",
        NPM_CONFIG_CACHE=str(scratch / "npm"),
        NPM_CONFIG_FETCH_RETRIES="0",
    )

    result = server.command("serve", "--port", str(server.port))

    _notice, cause, remedy = result.stderr.splitlines()
    assert cause.startswith("Installing Pi failed")
    assert "NPM_CONFIG_REGISTRY" in remedy
    assert not list((scratch / "runtime").glob("pi-*/"))
    assert not server.postmaster()


def test_a_file_is_no_data_folder(install):
    server = install()
    server.data_dir.touch()

    assert "PULLSMITH_DATA_DIR" in serve(server)


def test_a_shared_folder_is_not_made_private(install):
    server = install()
    server.data_dir.mkdir()
    server.data_dir.chmod(0o1777)

    assert "in use for other things" in serve(server)
    assert server.data_dir.stat().st_mode & 0o777 == 0o777


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root hands work to other uids.")
def test_root_refuses_a_folder_that_other_uids_cannot_reach(install, scratch):
    (scratch / "home").mkdir(0o700)

    error = serve(install("home/data"))

    assert f"cannot enter {scratch / 'home'}" in error
    assert (scratch / "home").stat().st_mode & 0o777 == 0o700
    assert not list((scratch / "home").iterdir())
