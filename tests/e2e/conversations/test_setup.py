"""`setupCommand`, its cache, and `env`."""

import pytest

from runs.models import SetupCache
from tests.e2e.conversations.talking import CHAT, go_on, last_result, write
from tests.support.scripts import DONE, WRITE_NOTES, bash, changes_in

# Each time that it really runs, it installs a different stamp.
INSTALL = (
    "mkdir -p deps ~/.local/bin; date +%s%N > deps/stamp; ln -sf stamp deps/link;"
    "echo 'cat deps/link' > ~/.local/bin/stamp; chmod +x ~/.local/bin/stamp"
)
STAMP = bash("stamp")


@pytest.fixture(autouse=True)
def locked(team):
    team.repo.commit("main", {".gitignore": "deps/\n", "web/package-lock.json": "1"})


def stamp_of(team, **settings):
    run = team.run(STAMP, DONE, setupCommand=INSTALL, **settings)
    assert run.status == "succeeded", run
    return int(last_result(run))


def caches(team):
    return SetupCache.objects.filter(workspace=team.workspace)


def test_the_cache_holds_what_setup_left_until_a_lock_file_changes(team):
    first = team.run(bash("stamp; echo 1 > deps/stamp"), DONE, setupCommand=INSTALL)
    installed = int(last_result(first))

    team.repo.commit("main", {"app.py": "other\n"})
    assert stamp_of(team) == installed

    team.repo.commit("main", {"web/package-lock.json": "2"})
    assert stamp_of(team) > installed


def test_cached_files_that_git_no_longer_ignores_stay_out_of_the_pr(team):
    stamp_of(team)
    team.repo.commit("main", {".gitignore": None})

    run = team.run(WRITE_NOTES, DONE, setupCommand=INSTALL)

    assert run.outputs["changedFiles"] == ["NOTES.md"]


def test_another_branch_reads_the_cache_but_never_writes_it(team):
    team.repo.commit("topic", {"feature.py": "x = 1\n"})

    stamp_of(team, baseBranch="topic")
    stamp_of(team, baseCommit=team.repo.head("topic"), publish=False)

    assert not caches(team).exists()
    assert stamp_of(team) == stamp_of(team, baseBranch="topic")


def test_a_sandbox_that_has_seen_an_agent_never_writes_the_cache(team):
    first = team.run(STAMP, DONE, STAMP, DONE, setupCommand=INSTALL, **CHAT)
    team.repo.commit("main", {"web/package-lock.json": "2"})

    second = go_on(first).wait()

    assert [result["status"] for result in second.data_of("command_result")] == [0]
    assert caches(team).count() == 1


def test_another_workspace_does_not_get_the_cache_of_the_same_repository(team, make_team):
    other = make_team()
    other.repo = team.repo
    team.repo.grant(other.github_token)

    assert stamp_of(team) != stamp_of(other)


def test_a_damaged_cache_only_costs_time_and_is_replaced(team):
    first = stamp_of(team)
    with caches(team).get().archive.open("r+b") as archive:
        archive.truncate(1500)

    second = stamp_of(team)

    assert first != second == stamp_of(team)


def test_what_setup_writes_is_in_the_pr_only_if_the_agent_edits_it(team):
    setup = "echo made | tee generated edited >> app.py; rm README.md"
    for _ in ("without the cache", "with it"):
        run = team.run(write("edited"), bash("cat generated"), DONE, setupCommand=setup)

        assert (run.status, last_result(run)) == ("succeeded", "made"), run
        assert changes_in(team.repo, "main", run.outputs["branch"]) == {"edited": "A"}


def test_a_failing_setup_shows_its_output_and_calls_no_model(team):
    run = team.run(DONE, setupCommand="echo No such package >&2\r\n(exit 3) | cat\r\necho on")

    assert (run.error["code"], run.script.requests) == ("setup_failed", [])
    assert run.error["message"].strip().endswith("status 3:\nNo such package")
    assert not caches(team).exists()


def test_setup_agent_and_verify_all_see_the_variables(team):
    run = team.run(
        bash('cat deps/seen; echo "$GREETING"'),
        DONE,
        env="# From a file\nexport GREETING='olá $(x) = y'\n",
        setupCommand='mkdir deps; echo "$GREETING" > deps/seen',
        verifyCommand='test "$GREETING" = "$(cat deps/seen)"',
    )

    assert (run.outputs["verified"], last_result(run)) == (True, "olá $(x) = y\nolá $(x) = y")


def test_the_proxy_listens_before_the_first_command_of_setup_and_of_verify(team):
    connect = 'exec 3<> "/dev/tcp/127.0.0.1/${HTTPS_PROXY##*:}"'

    runs = [team.start(DONE, setupCommand=connect, verifyCommand=connect) for _ in range(3)]

    assert [run.wait().outputs["verified"] for run in runs] == [True] * 3
