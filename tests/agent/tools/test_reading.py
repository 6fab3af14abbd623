"""A reviewer's tools: what they show, and all that they refuse."""

from pullsmith_demo.github import Executable, Gitlink, Symlink
from pullsmith_demo.model import call, calls
from tests.modes.reviewing import finding, numbered, open_pull, posted, review, submit
from tests.support.scripts import DONE, WRITE_NOTES, bash


def answers(team, pull, *tool_calls):
    run = review(team, calls(*tool_calls), submit(), DONE)
    posted(run, pull)
    return run, run.script.requests[1].tool_results


def test_a_reviewer_can_list_read_search_and_diff(team):
    before = {"src/old.py": numbered(20), "src/ação [1].py": "antes\n"}
    changed = {
        "src/old.py": None,
        "src/new.py": numbered(20, at9="Needle"),
        "src/ação [1].py": "depois\n",
    }
    expected = [
        (call("ls"), "README.md\napp.py\nsrc/"),
        (call("ls", path="src/"), "src/ação [1].py\nsrc/new.py"),
        (call("read", path="src/ação [1].py"), "1 depois"),
        (call("read", path="src/ação [1].py", version="base"), "1 antes"),
        (call("read", path="src/new.py", offset=9, limit=1), "9 Needle\n[There is more."),
        (call("read", path="src/new.py", offset=99), "The offset must be from 1 to 20."),
        (call("read", path="src/new.py", version="base", limit=1), "1 line 1\n"),
        (call("read", path="src"), "src is a folder"),
        (call("grep", pattern="needle|depois", ignoreCase=True), "[1].py:1:depois\nsrc/new.py:9:"),
        (call("grep", pattern="--needle"), "Nothing matches."),
        (call("grep", pattern="("), "Unmatched"),
        (call("diff"), "src/old.py\tsrc/new.py"),
        (call("diff", path="src/new.py"), "L9 -line 9\nR9 +Needle"),
        (call("diff", path="src/old.py"), "L9 -line 9\nR9 +Needle"),
        (call("diff", path="app.py"), "does not change app.py"),
    ]

    _, results = answers(team, open_pull(team, changed, before), *(one for one, _ in expected))

    pairs = zip(expected, results, strict=True)
    assert [(wanted, got) for (_, wanted), got in pairs if wanted not in got] == []


def test_a_reviewer_cannot_run_write_or_leave_the_repository(team, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("not for reviewers")
    links = {"file": Symlink(str(private)), "folder": Symlink(str(tmp_path))}
    refused = [
        (bash("echo ran"), "not found"),
        (WRITE_NOTES, "not found"),
        (call("edit", path="app.py", edits=[{"oldText": "hello", "newText": "x"}]), "not found"),
        (call("read", path=str(private)), "outside the repository"),
        (call("read", path=f"../..{private}"), "outside the repository"),
        (call("ls", path=".."), "outside the repository"),
        (call("grep", pattern=".", path=str(tmp_path)), "outside the repository"),
        (call("read", path="file"), "a symbolic link"),
        (call("read", path="folder/private.txt"), "There is no file"),
        (call("ls", path="folder"), "There is no folder"),
    ]

    run, results = answers(team, open_pull(team, links), *(one for one, _ in refused))

    assert sorted(run.script.requests[0].tools) == ["diff", "grep", "ls", "read", "submit_review"]
    pairs = zip(refused, results, strict=True)
    assert [(wanted, got) for (_, wanted), got in pairs if wanted not in got] == []
    assert "not for reviewers" not in run.script.requests[-1].raw


def test_large_and_binary_files_give_bounded_answers(team):
    files = {
        "long.txt": numbered(20_000),
        "wide.txt": "x" * 100_000,
        "giant.txt": numbered(600_000),
        "a.zip": b"PK\0\0",
    }
    pull = open_pull(team, {"app.py": "x\n"}, files)

    _, results = answers(team, pull, *(call("read", path=path) for path in files))

    long, wide, giant, archive = results
    assert len(long) <= 50_000
    assert long.endswith(f"Continue with offset {long.count(chr(10)) + 1}.]")
    assert len(wide) < 2100
    assert "too large" in giant
    assert archive == "a.zip is a binary file."


def test_odd_changes_do_not_shift_the_files_after_them(team):
    before = {"a-link": "a file\n", "b-mode": "x\n", "d-tricky": "-- a\ndiff --git a/x b/x\n"}
    changed = {
        "a-link": Symlink("app.py"),
        "b-mode": Executable("x\n"),
        "c-module": Gitlink("1" * 40),
        "d-tricky": "++ b\r\n@@ -9 +9 @@\fno newline",
        "e-empty": "",
        'f "quoted"': "one\ntwo\nthree\n",
    }
    pull = open_pull(team, changed, before)
    wanted = [("c-module", 1), ("d-tricky", 2), ('f "quoted"', 3)]

    run = review(team, submit(*(finding(*place) for place in wanted)), DONE)

    assert [(one.path, one.line) for one in posted(run, pull).comments] == wanted
