import re

from django.conf import settings


def test_hosts_lists_this_host_and_does_not_forget_it_while_it_runs(server):
    listed = server.command("hosts")
    assert re.search(rf"{settings.HOST_ID} .*worker +\d+/\d+", listed.stdout), listed.stderr
    assert (
        "is running. Stop it first" in server.command("hosts", "--forget", settings.HOST_ID).stderr
    )


def test_clean_says_what_it_removed(server):
    done = server.command("clean")
    assert done.returncode == 0, done.stderr
    assert "patches: 0 removed" in done.stdout
