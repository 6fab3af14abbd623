"""The agent's file tools change the bytes that they are asked to change, and no others."""

import subprocess

from pullsmith_demo.model import call, calls
from tests.support.scripts import DONE, bash

BEFORE = {
    "latin.txt": "size = 1\nGrüße € “x”\n".encode("cp1252"),
    "mixed.txt": b"size = 1\r\nunix\nmac\rend",
    "marked.txt": "\ufeffsize = 1\r\n".encode(),
    "typeset.txt": "size = 1\n“quoted” — ﬁne  \n".encode(),
    "japanese.txt": "size = 1\n表示\n".encode("shift_jis"),
}


def edit(path, old, new):
    return call("edit", path=path, edits=[{"oldText": old, "newText": new}])


def pushed(run, path):
    command = ["git", "-c", "safe.directory=*", "show", f"{run.outputs['branch']}:{path}"]
    return subprocess.run(command, cwd=run.team.repo.path, capture_output=True, check=True).stdout


def test_an_edit_keeps_every_other_byte(team):
    team.repo.commit("main", BEFORE)

    run = team.run(calls(*(edit(path, "size = 1", "size = 2") for path in BEFORE)), DONE)

    for path, content in BEFORE.items():
        assert pushed(run, path) == content.replace(b"size = 1", b"size = 2"), path


def test_an_edit_that_matches_loosely_leaves_the_other_lines_alone(team):
    team.repo.commit("main", {"a.txt": "say “hi”  \nkeep “this” — too  \n"})

    run = team.run(edit("a.txt", 'say "hi"', "say no"), DONE)

    assert pushed(run, "a.txt").decode().splitlines()[1] == "keep “this” — too  "


def test_text_that_was_misread_is_not_written_back_over_the_file(team):
    team.repo.commit("main", BEFORE)
    misread = BEFORE["latin.txt"].decode(errors="replace")

    run = team.run(
        call("write", path="latin.txt", content=f"{misread}more\n"), bash("touch a"), DONE
    )

    assert run.data_of("tool_result")[0]["isError"]
    assert pushed(run, "latin.txt") == BEFORE["latin.txt"]
