"""An agent that moves its edits about with git, as real ones do before they run a check."""

from typing import NamedTuple

EDIT = "the agent was here"

# Each hides the edits so far, and its partner brings them back.
_DETOURS = (
    ("git stash -u", "git stash pop"),
    ("git add -A; git commit -qm Mine; git checkout -q HEAD~", "git checkout -q -"),
    ("git add -A; git commit -qm Mine; git reset -q --hard HEAD~", "git reset -q --hard HEAD@{1}"),
    ("git add -A; git diff --cached > /tmp/p; git reset -q --hard", "git apply /tmp/p; rm /tmp/p"),
)


class Step(NamedTuple):
    command: str
    edits: tuple[str, ...]  # the files that have been written once it is done


def steps_of_a_git_user(dice):
    steps, edits = [], ()
    for number, detour in enumerate(dice.sample(_DETOURS, len(_DETOURS))):
        edits += (name := f"edit-{number}.txt",)
        steps += [Step(command, edits) for command in (f"echo {EDIT} > {name}", *detour)]
    return steps
