"""Edits land in the user's working tree, and the diff holds this run's alone."""

import re
import subprocess

from pullsmith_demo.model import call, calls
from tests.e2e.conversations.talking import write
from tests.e2e.local_dev.results import files_in, results_of
from tests.support.scripts import DONE, WRITE_NOTES, bash
from tests.support.team import FILES
from tests.workspaces.samples import everything_stored


def edit(path, old, new):
    return call("edit", path=path, edits=[{"oldText": old, "newText": new}])


def leave_work_in_progress(account):
    (account.repo / "README.md").write_text("# Staged\n")
    account.git("add", "README.md")
    account.git("update-index", "--assume-unchanged", "local.ini")
    (account.repo / "app.py").write_text("print('hello')\n# mine\n")
    (account.repo / "draft.txt").write_text("Untracked\n")


def test_the_diff_has_this_runs_changes_and_the_users_own_work_is_untouched(team, sshd):
    files = {".gitignore": "*.log\n", "old.txt": "Old\n", "local.ini": "debug=0\n"}
    account = sshd.add_account(FILES | files)
    leave_work_in_progress(account)
    before, git_before = files_in(account.repo), files_in(account.repo / ".git")

    run = team.run(
        calls(edit("app.py", "hello", "bye"), write("relatórios/ação final.md")),
        bash("rm old.txt; echo debug=1 > local.ini; echo x > build.log; printf '\\0\\1' > a.bin"),
        bash("git status --short"),
        DONE,
        **account.settings(),
    )

    assert "M  README.md" in results_of(run)[-1]
    changed = ["a.bin", "app.py", "local.ini", "old.txt", "relatórios/ação final.md"]
    assert run.outputs["changedFiles"] == changed
    assert "+print('bye')\n # mine\n" in run.outputs["diff"]
    assert (account.repo / "app.py").read_text() == "print('bye')\n# mine\n"
    assert files_in(account.repo / ".git") == git_before
    assert list(account.temporary.iterdir()) == []
    assert account.password not in everything_stored() + run.script.requests[-1].raw
    subprocess.run(["git", "apply", "--reverse"], input=run.patch(), cwd=account.repo, check=True)
    assert files_in(account.repo) == before | {account.repo / "build.log": b"x\n"}


def test_the_tools_cope_with_an_untidy_machine(team, sshd):
    account = sshd.add_account(files={}, shell="/bin/bash")
    (account.home / ".ssh/rc").write_text("echo Welcome back")
    account.home.chmod(0o700)  # on the worker's disk too, where Pi may not enter it
    repo = account.repo.rename(account.home / "it's a $shop\\n")
    (link := account.home / "link").symlink_to(repo)
    (repo / "run.sh").write_text("echo one\r\n")
    (repo / "run.sh").chmod(0o755)
    (repo / "alias.sh").symlink_to("run.sh")
    (repo / "latin.txt").write_bytes(b"caf\xe9 one\n")
    large = {f"{number}.txt": f"{number}'\\n%s\n" * 2000 for number in range(5)}
    key = account.add_key(passphrase="a pass phrase").replace("\n", " \r\n")

    run = team.run(
        calls(edit(f"{link}/alias.sh", "one", "two"), edit("latin.txt", "one", "two")),
        calls(call("read", path=f"{repo}/run.sh"), call("read", path="."), call("read", path="no")),
        calls(
            bash("echo $COLOUR; echo wrong >&2; exit 3"),
            call("bash", command="echo started; sleep 600", timeout=2),
            bash("head -c 5000000 /dev/zero | tr '\\0' '\\377'; echo; echo last"),
        ),
        calls(*(write(name, content) for name, content in large.items()), write("@types/a", "")),
        DONE,
        env={"COLOUR": "deep 'blue'"},
        **account.settings(
            repoPath=f"{link}/", password=None, privateKey=key, passphrase="a pass phrase"
        ),
    )

    read, listing, missing, failed, slow, flood = results_of(run)[2:8]
    assert (read, missing) == ("echo two", "There is no such file.")
    assert listing.split() == [".git/", "alias.sh", "latin.txt", "run.sh"]
    assert (repo / "latin.txt").read_bytes() == b"caf\xe9 two\n"
    assert re.fullmatch(r"deep 'blue'\nwrong\s.*code 3", failed, re.DOTALL)
    assert "timed out after 2 seconds" in slow
    assert re.fullmatch(r"\[Only the end of 5000006 bytes.*last", flood, re.DOTALL)
    assert (repo / "run.sh").read_bytes() == b"echo two\r\n"
    assert (repo / "run.sh").stat().st_mode & 0o777 == 0o755
    assert {name: (repo / name).read_text() for name in large} == large
    assert run.outputs["changedFiles"] == [*large, "@types/a", "latin.txt", "run.sh"]


def test_a_linked_worktree_is_a_repository_too(team, account):
    account.git("worktree", "add", "-q", tree := account.home / "feature")

    settings = account.settings(repoPath=str(tree))
    run = team.run(WRITE_NOTES, bash("git branch --show-current"), DONE, **settings)

    assert results_of(run)[-1] == "feature"
    assert run.outputs["changedFiles"] == ["NOTES.md"]
    assert not (account.repo / "NOTES.md").exists()


def test_a_secret_variable_is_in_no_argument_list_on_the_users_machine(team, account):
    looking = bash('echo "$NPM_TOKEN" > value; cat "/proc/$PPID/cmdline" > arguments')

    team.run(looking, DONE, env={"NPM_TOKEN": "t0ken-7Qx"}, **account.settings())

    arguments = (account.repo / "arguments").read_text()
    assert (account.repo / "value").read_text() == "t0ken-7Qx\n"
    assert "PULLSMITH_RUN" in arguments
    assert "t0ken-7Qx" not in arguments


def test_a_large_file_stays_in_place_and_does_not_keep_the_others_out_of_the_patch(team, account):
    run = team.run(bash("truncate -s 300M -- '-big one'"), WRITE_NOTES, DONE, **account.settings())

    assert (run.status, run.outputs["changedFiles"]) == ("succeeded", ["NOTES.md"]), run
    assert [one["path"] for one in run.data_of("left_out")[-1]["paths"]] == ["-big one"]
    assert (account.repo / "-big one").exists()
