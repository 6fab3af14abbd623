"""The agent's tools stay inside the repository."""

import shutil

import pytest

from pullsmith_demo.model import call, calls
from tests.e2e.conversations.talking import write
from tests.e2e.local_dev.results import files_in, results_of
from tests.support.scripts import DONE, WRITE_NOTES, bash
from tests.support.server import scratch_dir

PRIVATE = "for nobody else's eyes"


@pytest.fixture
def on_the_worker():
    """A file that anyone may read here, and that the SSH machine does not have."""
    folder = scratch_dir()
    (folder / "secret").write_text(PRIVATE)
    yield folder / "secret"
    shutil.rmtree(folder)


def ways_out(account, on_the_worker):
    secret = account.home / ".ssh/secret"
    (sibling := account.home / "shop-two").mkdir()
    for file in (secret, sibling / "secret"):
        file.write_text(PRIVATE)
    links = {"file": secret, "folder": "../.ssh", "chain": "file", "dangling": "../new"}
    for name, target in links.items():
        (account.repo / name).symlink_to(target)
    return [
        *("../.ssh/secret", "new/../../.ssh/secret", "~/.ssh/secret", "folder/secret"),
        *("file", "chain", "dangling", str(secret), str(sibling / "secret"), str(on_the_worker)),
    ]


def attempts_at(paths):
    change = [{"oldText": "nobody", "newText": "anybody"}]
    return [
        calls(call("read", path=path), write(path), call("edit", path=path, edits=change))
        for path in paths
    ]


def are_refusals(results):
    return all("outside the repository" in one or "not a folder of the" in one for one in results)


def test_no_tool_leaves_the_repository(team, account, on_the_worker):
    paths = ways_out(account, on_the_worker)
    (elsewhere := account.home.parent / "elsewhere").mkdir()
    before = files_in(account.home)
    commands = [
        *(f"cat {path}" for path in ("~/.ssh/secret", account.home / ".ssh/secret", "file")),
        f"cat {on_the_worker}",
        *(f"echo x > {path}" for path in ("../new", "dangling", elsewhere / "new", ".git/config")),
    ]

    run = team.run(
        *attempts_at(paths),
        calls(*map(bash, commands), write(".git/hooks/pre-commit")),
        bash("echo one > $TMPDIR/a; echo two > ~/b"),
        bash("cat $TMPDIR/a ~/b"),
        DONE,
        **account.settings(),
    )

    results, by_file_tools = results_of(run), 3 * len(paths)
    assert are_refusals(results[:by_file_tools]), results
    assert all("exited with code 1" in one for one in results[by_file_tools:-3]), results
    assert (results[-3], results[-1]) == ("git's own files are read-only.", "one\ntwo")
    assert PRIVATE not in run.script.requests[-1].raw
    assert files_in(account.home) == before
    assert (files_in(elsewhere), on_the_worker.read_text()) == ({}, PRIVATE)


def test_a_machine_that_cannot_confine_a_shell_gets_file_tools_only(team, sshd, on_the_worker):
    account = sshd.add_account(has_bubblewrap=False)
    paths = ways_out(account, on_the_worker)
    before = files_in(account.home)

    run = team.run(bash("touch ran"), WRITE_NOTES, *attempts_at(paths), DONE, **account.settings())

    assert "bash" not in run.script.requests[0].tools
    assert are_refusals(results_of(run)[2:]), results_of(run)
    assert files_in(account.home) == before | {account.repo / "NOTES.md": b"Hello\n"}
    assert run.outputs["changedFiles"] == ["NOTES.md"]
    assert "allowUnconfinedShell" in str(run.data_of("note"))


def test_a_verify_command_that_could_not_run_is_refused_before_the_model_is_called(team, sshd):
    account = sshd.add_account(has_bubblewrap=False)

    run = team.run(DONE, verifyCommand="true", **account.settings())

    assert (run.status, run.error["code"]) == ("failed", "shell_unconfined")
    assert "allowUnconfinedShell" in run.error["message"]
    assert run.script.requests == []
