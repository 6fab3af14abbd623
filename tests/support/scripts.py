"""Replies and waits that many tests share."""

import subprocess
import threading
from pathlib import Path

from pullsmith_demo.model import call, say

PROJECT = Path(__file__).parents[2]

WRITE_NOTES = call("write", path="NOTES.md", content="Hello\n")
DONE = say("Done.")


def bash(command):
    return call("bash", command=command)


class Gate:
    """A reply that the model holds back until the test opens the gate."""

    def __init__(self, reply=DONE):
        self._reply = reply
        self._reached, self._opened = threading.Event(), threading.Event()

    def __call__(self, request=None):
        self._reached.set()
        self._opened.wait(120)
        return self._reply

    def wait(self):
        assert self._reached.wait(90), "The gate was never reached."

    def open(self):
        self._opened.set()


def after(action, reply=DONE):
    """A reply that first does something, such as pushing to the branch, while the agent waits."""

    def act(request):
        action()
        return reply

    return act


def changes_in(repo, base, head):
    """{path: "A", "M" or "D"}"""
    words = repo.git("diff", "--name-status", "--no-renames", "-z", base, head).split("\0")
    return dict(zip(words[1::2], words[::2], strict=False))


def apply_patch(repo, patch, folder):
    """Apply a downloaded patch to a fresh clone, as a user would. Returns the clone."""
    clone = folder / "clone"
    subprocess.run(["git", "clone", "-q", "-c", "safe.directory=*", repo.path, clone], check=True)
    subprocess.run(["git", "apply"], input=patch, cwd=clone, check=True)
    return clone
