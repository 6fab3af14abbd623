import os

import pytest

from pullsmith_demo.github import Executable, Gitlink, Symlink
from tests.test_standins.hub import open_hub


@pytest.fixture
def hub(tmp_path):
    with open_hub(tmp_path) as hub:
        yield hub


def test_a_push_large_enough_to_be_chunked_lands_and_is_logged(hub):
    old, content = hub.repo.head("main"), os.urandom(2_000_000)
    new = hub.clone_and_commit(content)
    assert hub.git("push", "origin", "main").returncode == 0
    assert hub.repo.pushes == [("refs/heads/main", old, new)]
    assert hub.repo.read("main", "new.bin") == content
    assert hub.github.requests[-1].headers["Transfer-Encoding"] == "chunked"


def test_a_fetch_large_enough_to_be_compressed_is_served(hub):
    for number in range(25):
        hub.repo.commit(f"branch-{number}", {"file": str(number)})
    assert hub.git("clone", hub.repo.clone_url, ".").returncode == 0
    headers = hub.github.requests[-1].headers
    assert (headers["Content-Encoding"], headers["Git-Protocol"]) == ("gzip", "version=2")


@pytest.mark.parametrize(("access", "message"), [("read", "403"), (None, "Repository not found")])
def test_a_push_needs_write_access(hub, access, message):
    hub.clone_and_commit()
    hub.sign_in("guest", access)
    assert message in hub.git("push", "origin", "main").stderr
    assert hub.repo.pushes == []


def test_a_revoked_token_cannot_clone(hub):
    hub.github.revoke(hub.token)
    assert "Authentication failed" in hub.git("clone", hub.repo.clone_url, ".").stderr


def test_protected_branches_and_archived_repositories_refuse_pushes(hub):
    hub.clone_and_commit()
    hub.repo.protect("main")
    assert "GH006" in hub.git("push", "origin", "main").stderr
    hub.repo.archived = True
    assert "archived" in hub.git("push", "origin", "main:other").stderr
    assert hub.repo.pushes == []


def test_a_pull_ref_follows_its_branch_and_cannot_be_pushed(hub):
    pull = hub.open_pull()
    new = hub.clone_and_commit()
    assert "hidden ref" in hub.git("push", "--force", "origin", f"main:{pull.ref}").stderr
    hub.git("push", "--force", "origin", "main:feature")
    assert hub.git("ls-remote", "origin", pull.ref).stdout.split() == [new, pull.ref]
    hub.repo.delete_branch("feature")
    assert (pull.state, hub.repo.head(pull.ref)) == ("closed", new)


def test_a_push_can_land_and_go_unanswered(hub):
    new = hub.clone_and_commit(os.urandom(2_000_000))
    hub.github.inject("POST", "git-receive-pack", after=True, status=502)
    assert hub.git("push", "origin", "main").returncode != 0
    assert [push.new for push in hub.repo.pushes] == [new]


def test_commit_writes_every_kind_of_entry_under_any_name(hub):
    name = 'relatórios/"ação"\\\nfinal.md'
    files = {"a": Executable("x"), "b": Symlink("a"), "c": Gitlink("1" * 40), name: b"\xe9"}
    hub.repo.commit("fix/#12-a+b,c@(x)", files | {"app.py": None})
    modes = hub.repo.git("ls-tree", "-r", "--format=%(objectmode)", "fix/#12-a+b,c@(x)")
    assert modes.split() == ["100755", "120000", "160000", "100644"]
    assert hub.repo.read("fix/#12-a+b,c@(x)", name) == b"\xe9"


def test_a_repository_starts_empty_or_as_a_copy(hub):
    assert hub.github.add_repo("acme", "empty").branches() == []
    copy = hub.github.add_repo("acme", "copy", clone_of=hub.repo.path, default_branch="trunk")
    assert (copy.branches(), copy.head("trunk")) == (["trunk"], hub.repo.head("main"))
