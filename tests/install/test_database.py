"""The embedded PostgreSQL, as commands other than `serve` meet it."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from pullsmith.install import home
from tests.install.helpers import bootstrap, refusal, wait_until

LIST_USERS = "print(*User.objects.values_list('email', flat=True))"


def test_commands_that_race_on_an_empty_and_very_long_folder_share_one_database(install):
    server = install("long, " * 20 + "name")

    with ThreadPoolExecutor() as pool:
        doctor = pool.submit(server.command, "doctor")
        bootstrap(server)
    manage = [sys.executable, home.checkout() / "manage.py", "shell", "-v0", "-c", LIST_USERS]

    assert "PostgreSQL 16, embedded" in doctor.result().stdout
    assert subprocess.check_output(manage, env=server.env, text=True) == "ada@example.com\n"
    wait_until(lambda: not server.processes(), seconds=1)


def test_bootstrap_names_a_bad_option_and_survives_a_stale_pid_file(install):
    server = install()
    result = server.command("bootstrap", "--email", "ada", "--workspace", "acme")
    assert refusal(result) == "--email: 'ada' is not an email address.\n"

    # After a reboot, the recorded pid may be any other program's.
    (server.data_dir / "postgres" / "postmaster.pid").write_text(f"{os.getpid()}\n")

    assert bootstrap(server)["token"]
