"""Signs the owner in as many times as asked, in a process with the install's own settings."""

import json
import subprocess
import sys

import django
import httpx


def sign_in(server, count):
    """The headers that each of `count` browsers would send."""
    command = [sys.executable, "-m", "benchmarks.sessions", str(count)]
    env = server.env | {"DJANGO_SETTINGS_MODULE": "pullsmith.settings"}
    keys = json.loads(subprocess.check_output(command, env=env))
    return [{"Cookie": f"sessionid={key}", "Origin": server.url} for key in keys]


def open_browser(server):
    [headers] = sign_in(server, 1)
    return httpx.Client(base_url=server.url, headers=headers, trust_env=False, timeout=60)


def new_session_key():
    from django.test import Client

    from workspaces.models import User

    client = Client()
    client.force_login(User.objects.get())
    return client.session.session_key


if __name__ == "__main__":
    django.setup()
    print(json.dumps([new_session_key() for _ in range(int(sys.argv[1]))]))
