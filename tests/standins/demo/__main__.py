import json
import secrets
import shutil
import socket
import sys
from argparse import ArgumentParser
from contextlib import ExitStack, suppress

import httpx

from pullsmith.install import home
from pullsmith.supervision import signals
from tests.support.server import Server, scratch_dir

from ..github import GitHub
from ..model import ScriptedModel
from . import sample, shipping
from .scripted import reply_to

EMAIL = "demo@example.com"
WORKSPACE = "acme"

GREETING = """
The demo is ready. The model is scripted, and GitHub is a stand-in on this machine.

  Open      {url}/w/{workspace}/runs/new
  Email     {email}
  Password  {password}

Sign in, and start the run that is filled in. Then continue it, make a plan, or review pull
request 1. Ctrl-C stops the demo and deletes its data."""


def main():
    parser = ArgumentParser(prog="bin/start --demo")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    port = parser.parse_args().port
    require_free(port)
    signals.interrupt_on_stop()
    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        try:
            server = start(port, cleanup)
            server.process.wait()
            sys.exit(f"The server ended:\n{server.output()}")
        except AssertionError as error:
            sys.exit(str(error))
        finally:
            signals.ignore_stop()


def require_free(port):
    """Otherwise a real install on this port would answer the health check in the demo's place."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on port {port}: {error}. Choose another with --port.")


def start(port, cleanup):
    print("Starting the demo. The first start installs Pi, which takes about a minute.", flush=True)
    scratch, password = scratch_dir(), secrets.token_hex(6)
    cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
    model = cleanup.enter_context(ScriptedModel())
    github = cleanup.enter_context(GitHub(scratch / "github"))
    server = cleanup.enter_context(Server(scratch / "data", environment(model, github), port))
    seed(server, bootstrap(server, password), model, github)
    details = {"url": server.url, "workspace": WORKSPACE, "email": EMAIL, "password": password}
    print(GREETING.format_map(details), flush=True)
    return server


def environment(model, github):
    home.load_env_file()
    return {
        "PULLSMITH_DEMO": "1",
        "PULLSMITH_RUNTIME_DIR": str(home.runtime_dir()),  # shared, so that Pi is installed once
        "PULLSMITH_GITHUB_URL": github.url,
        "PULLSMITH_ALLOW_HOSTS": model.host,
    }


def bootstrap(server, password):
    server.env["PULLSMITH_PASSWORD"] = password
    done = server.command("bootstrap", "--email", EMAIL, "--workspace", WORKSPACE)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["token"]


def seed(server, api_token, model, github):
    def post(path, **body):
        url = f"{server.url}/api/v1/workspaces/{WORKSPACE}/{path}"
        headers = {"Authorization": f"Bearer {api_token}"}
        reply = httpx.post(url, json=body, headers=headers, trust_env=False, timeout=60)
        assert reply.is_success, reply.text

    token, key = github.add_user("demo"), model.script(then=reply_to).key
    repo = github.add_repo(WORKSPACE, "shop", sample.FILES)
    repo.grant(token)
    repo.commit(shipping.BRANCH, {shipping.PATH: shipping.CODE}, shipping.TITLE)
    repo.open_pull(shipping.BRANCH, title=shipping.TITLE)
    scripted = {"provider": "anthropic", "secret": key, "baseUrl": model.url}
    post("credentials", name="Scripted model", kind="model", **scripted)
    post("credentials", name="GitHub stand-in", kind="github", provider="github", secret=token)
    # In the demo, the run form starts from the workspace's block.
    post("blocks", name="Sample", settings={"repo": repo.full_name, "task": sample.TASK})


if __name__ == "__main__":
    main()
