"""The baseline: what a person would script, with no sandbox, trace or team."""

import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path

import httpx

from tests.support.server import RUNTIME_DIR
from tests.support.team import unique

PI = "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js"


def git(team, folder, *arguments):
    login = base64.b64encode(f"x:{team.github_token}".encode()).decode()
    options = [
        f"http.extraHeader=Authorization: Basic {login}",
        "user.name=Dev",
        "user.email=d@e.f",
    ]
    words = [word for option in options for word in ("-c", option)]
    subprocess.run(["git", *words, *arguments], cwd=folder, check=True, capture_output=True)


def clone(team, scratch):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    git(team, folder, "clone", team.repo.clone_url, "repo")
    return folder / "repo"


def create_pr(team, scratch, script):
    checkout, branch = clone(team, scratch), unique("by-hand")
    provider = {"baseUrl": team.model.url, "apiKey": script.key}
    (checkout.parent / "models.json").write_text(json.dumps({"providers": {"anthropic": provider}}))
    pi_dir = max(RUNTIME_DIR.glob("pi-*/catalog.json"), key=os.path.getmtime).parent
    subprocess.run(
        [
            *(pi_dir / "bin/node", pi_dir / PI, "--offline", "--no-session"),
            *("--model", "anthropic/claude-sonnet-4-6", "--print", "Improve the shop."),
        ],
        cwd=checkout,
        # Pi keeps its compile cache under TMPDIR, so it is warm from the second sample on.
        env={**os.environ, "PI_CODING_AGENT_DIR": str(checkout.parent), "TMPDIR": str(scratch)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )
    git(team, checkout, "add", "--all")
    git(team, checkout, "commit", "-m", "Improve the shop.")
    git(team, checkout, "push", "origin", f"HEAD:refs/heads/{branch}")
    httpx.post(
        f"{team.github.api_url}/repos/{team.repo.full_name}/pulls",
        headers={"Authorization": f"Bearer {team.github_token}"},
        json={"head": branch, "base": "main", "title": "Improve the shop.", "draft": True},
        trust_env=False,
        verify=False,
    ).raise_for_status()
