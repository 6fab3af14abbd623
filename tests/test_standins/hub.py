"""What the tests of the GitHub stand-in start from: one repository and a user who may write."""

import contextlib
import subprocess

import httpx

from pullsmith_demo.github import GitHub
from pullsmith_demo.github.git import environment

REPO = "/repos/acme/shop"


class Hub:
    def __init__(self, github, api, folder):
        self.github = github
        self.api = api
        self.folder = folder
        self.repo = github.add_repo("acme", "shop", {"app.py": numbered_lines()})
        self.token = self.sign_in("dev", "write")

    def sign_in(self, login, access):
        self.token = self.github.add_user(login)
        if access:
            self.repo.grant(self.token, access)
        self.api.headers["Authorization"] = f"Bearer {self.token}"
        return self.token

    def change(self, branch="feature"):
        """Edit lines 10 and 30, which makes hunks of lines 7-13 and 27-33."""
        return self.repo.commit(branch, {"app.py": numbered_lines(changed={10, 30})})

    def open_pull(self, branch="feature", **options):
        self.change(branch)
        return self.repo.open_pull(branch, **options)

    def create_pull(self, **fields):
        defaults = {"title": "A change", "head": "feature", "base": "main"}
        return self.api.post(f"{REPO}/pulls", json=defaults | fields)

    def graphql(self, query, **variables):
        body = {"query": query, "variables": variables}
        return self.api.post(self.github.graphql_url, json=body).json()

    def git(self, *args):
        login = f"http://x-access-token:{self.token}@{self.github.host}/"
        env = environment({f"url.{login}.insteadOf": f"{self.github.url}/"})
        env["GIT_TERMINAL_PROMPT"] = "0"
        return subprocess.run(
            ["git", *args], cwd=self.folder, env=env, capture_output=True, text=True
        )

    def clone_and_commit(self, content=b"new"):
        assert self.git("clone", self.repo.clone_url, ".").returncode == 0
        (self.folder / "new.bin").write_bytes(content)
        self.git("add", ".")
        self.git("commit", "-m", "Add a file")
        return self.git("rev-parse", "HEAD").stdout.strip()


@contextlib.contextmanager
def open_hub(tmp_path):
    folder = tmp_path / "checkout"
    folder.mkdir()
    with GitHub(tmp_path / "github") as github, plain_client(github.api_url) as api:
        yield Hub(github, api, folder)


def plain_client(url):
    # Loading certificates that plain HTTP never uses would take longer than most of these tests.
    return httpx.Client(base_url=url, trust_env=False, verify=False)


def numbered_lines(changed=()):
    return "".join(f"{'changed' if n in changed else 'line'} {n}\n" for n in range(1, 41))
