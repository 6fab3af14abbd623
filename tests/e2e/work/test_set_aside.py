"""An interrupted run keeps its edits wherever the agent has put them."""

import pytest

from tests.e2e.conversations.talking import go_on, write
from tests.support.scripts import DONE, Gate, apply_patch, bash, changes_in

EDITS = bash("echo edited >> app.py; mkdir src; echo new > src/new.py")
COMMIT = "git add -A; git commit -qm Mine"
PLACES = {
    "stash": "git stash -u",
    "two stashes": "git stash; git stash -u",
    "another branch": f"git switch -qc mine; {COMMIT}; git switch -q -",
    "a commit that was reset": f"{COMMIT}; git reset -q --hard HEAD~",
    "a detached head": f"{COMMIT}; git checkout -q HEAD~",
    "the index": "git add -A; git restore --worktree --source=HEAD app.py; rm -r src",
    "a patch file": "git add -A; git diff --cached > /tmp/mine.diff; git reset -q --hard",
    "copies": "cp app.py /tmp/app.bak; mv src ~/src; git checkout -q app.py",
}


def stopped_after(team, *replies):
    gate = Gate()
    run = team.start(*replies, gate, then=DONE)
    gate.wait()
    run.stop().wait()
    gate.open()
    return run


@pytest.mark.parametrize("place", PLACES)
def test_a_stopped_run_keeps_the_edits_that_are_in(team, tmp_path, place):
    run = stopped_after(team, EDITS, bash(PLACES[place]))

    assert run.outputs["changedFiles"] == ["app.py", "src/new.py"]
    clone = apply_patch(team.repo, run.patch(), tmp_path)
    assert (clone / "app.py").read_text() == "print('hello')\nedited\n"
    assert (clone / "src/new.py").read_text() == "new\n"


def test_a_limit_keeps_the_stash_with_later_edits_and_continue_delivers_both(team):
    first = team.run(EDITS, bash("git stash -u"), write("later.txt"), then=DONE, maxSteps=3)
    assert first.error["code"] == "step_limit"
    assert "changes are kept" in first.error["message"]

    second = go_on(first).wait()

    delivered = changes_in(team.repo, "main", second.outputs["branch"])
    assert delivered == {"app.py": "M", "src/new.py": "A", "later.txt": "A"}


def test_a_stash_that_clashes_with_the_tree_is_kept_beside_it(team, tmp_path):
    run = stopped_after(team, bash("echo first > app.py; git stash; echo second > app.py"))

    clone = apply_patch(team.repo, run.patch(), tmp_path)
    [other] = clone.glob("pullsmith-set-aside/*/app.py")
    assert ((clone / "app.py").read_text(), other.read_text()) == ("second\n", "first\n")


def test_a_run_that_ends_normally_delivers_only_what_the_agent_left(team):
    aside = bash("git stash -u; git switch -qc try; echo x > try; " + COMMIT + "; git switch -q -")

    run = team.run(EDITS, aside, bash("cp app.py /tmp; echo x > kept.txt"), DONE)

    assert run.outputs["changedFiles"] == ["kept.txt"]
    assert changes_in(team.repo, "main", run.outputs["branch"]) == {"kept.txt": "A"}


def test_edits_that_the_agent_undid_are_not_said_to_be_kept(team):
    run = team.run(EDITS, bash("git checkout -q .; git clean -fdq"), then=DONE, maxSteps=2)

    assert (run.error["code"], run.patch()) == ("step_limit", b"")
    assert "kept" not in run.error["message"]
