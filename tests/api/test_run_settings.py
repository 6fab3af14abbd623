import subprocess
import uuid

import pytest

from runs.models import Run
from tests.api.client import problems
from tests.workspaces.samples import SECRET, TASK, everything_stored, furnished_workspace

pytestmark = pytest.mark.usefixtures("keys")


def frozen(api, **settings):
    return Run.objects.get(pk=api.create("/runs", TASK | settings)["id"]).settings


def test_a_run_is_queued_with_the_documented_defaults(api):
    reply = api.post("/runs", TASK)
    run = reply.json()

    assert (reply.status_code, run["mode"], run["status"]) == (202, "create_pr", "queued")
    assert (run["error"], run["questions"]) == (None, [])
    assert run["outputs"]["model"] == "claude-sonnet-4-6"
    assert run["url"].endswith(f"/runs/{run['id']}")
    settings = Run.objects.get(pk=run["id"]).settings
    assert (settings.draft, settings.thinking_level) == (True, "medium")
    assert (settings.max_steps, settings.time_limit) == (200, 3600)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("mode", "paint"),
        ("task", " \n"),
        ("task", "a\0b"),
        ("task", "\udc00"),
        ("task", 7),
        pytest.param("task", "x" * 200_001, id="task-long"),
        ("provider", "nobody"),
        ("provider", ["anthropic"]),
        ("model", "claude-imaginary"),
        ("modelCredential", "absent"),
        ("githubCredential", "absent"),
        ("apiKey", "two words"),
        ("githubToken", {"a": 1}),
        ("thinkingLevel", "deep"),
        ("repo", "acme/shop/extra"),
        ("repo", "acme/.."),
        ("repo", "ac me/shop"),
        ("pullNumber", "ac me/shop#7"),
        ("repo", "acme/my shop"),
        ("repo", "https://gitlab.com/acme/shop"),
        ("repo", "https://github.com/acme"),
        ("baseBranch", "a..b"),
        ("branchName", "--force"),
        ("branchName", "@"),  # git can store it, but then reads it as HEAD
        ("branchPrefix", "a b/"),
        ("draft", "maybe"),
        pytest.param("prTitle", "x" * 257, id="prTitle-long"),
        ("network", "all"),
        ("networkHosts", ["not a host"]),
        ("maxSteps", 0),
        ("maxSteps", 1.5),
        ("maxCostUsd", 0),
        ("maxCostUsd", "NaN"),
        ("timeoutSeconds", -1),
        ("timeoutSeconds", 10**30),
        ("max_steps", 5),
        ("baseUrl", "https://llm.example"),
    ],
    ids=ascii,
)
def test_a_bad_setting_is_named_and_leaves_no_run(api, field, value):
    assert set(problems(api.post("/runs", TASK | {field: value}))) == {field}
    assert not api.workspace.run_set.exists()


@pytest.mark.parametrize(("field", "value"), [("owner", "ac me"), ("baseCommit", "abc1234")])
def test_a_refusal_is_in_words_and_not_a_pattern(api, field, value):
    reply = api.post("/runs", TASK | {"repo": "shop", "owner": "acme", field: value})

    assert problems(reply)[field].startswith("Give ")


@pytest.mark.parametrize(
    ("field", "settings"),
    [
        *(("publish", {"mode": m, "publish": False}) for m in ("update_pr", "review", "babysit")),
        ("babysit", {"publish": False, "babysit": True}),
        ("requireApproval", {"mode": "review", "requireApproval": ["publish"]}),
        ("requireApproval", {"mode": "review", "requireApproval": ["web_search"]}),
        ("network", {"mode": "local_dev", "network": "none"}),
    ],
    ids=str,
)
def test_a_safeguard_that_the_mode_cannot_keep_is_refused(api, field, settings):
    enough = TASK | {"pullNumber": 7, "reviewSignal": "none"}

    assert set(problems(api.post("/runs", enough | settings))) == {field}


def test_babysit_has_six_hours_and_three_rounds(api):
    settings = frozen(api, babysit=True, reviewerMentions="@greptile")

    assert (settings.time_limit, settings.max_rounds) == (6 * 3600, 3)


def test_all_that_is_missing_is_named_at_once(api):
    assert set(problems(api.post("/runs", {}))) == {"task", "owner", "repo"}


def test_an_absent_block_and_another_workspaces_look_the_same(api):
    ids = [str(furnished_workspace().block.pk), str(uuid.uuid4()), "nonsense", 7, ["x"]]
    replies = [api.post("/runs", {"blockId": block_id}) for block_id in ids]

    assert set(problems(replies[0], 404)) == {"blockId"}
    assert len({reply.text for reply in replies}) == 1


@pytest.mark.parametrize(
    "pasted",
    [
        {"owner": " acme ", "repo": " shop\n"},
        {"repo": " acme/shop "},
        {"repo": "acme/shop.git"},
        {"repo": "acme/shop/"},
        {"repo": "github.com/acme/shop"},
        {"repo": "https://github.com/acme/shop.git"},
        {"repo": "https://www.GitHub.com/acme/shop/"},
        {"repo": "https://github.com/acme/shop/tree/main/src"},
        {"repo": "https://github.com/acme/shop?tab=readme#top"},
        {"repo": f"https://user:{SECRET}@github.com/acme/shop"},
        {"repo": "git@github.com:acme/shop.git"},
        {"repo": "ssh://git@github.com:22/acme/shop.git"},
        {"owner": "other", "repo": "acme/shop"},
    ],
    ids=str,
)
def test_the_repository_is_understood_as_it_was_pasted(api, pasted):
    assert frozen(api, **pasted).repository == "acme/shop"


def test_an_enterprise_install_takes_only_its_own_addresses(api, settings):
    settings.GITHUB_URL = "https://git.example"

    assert frozen(api, repo="https://git.example/acme/shop").repository == "acme/shop"
    assert "repo" in problems(api.post("/runs", TASK | {"repo": "https://github.com/acme/shop"}))


BRANCHES = [
    *("fix/#12-a+b,c@(x)", "relatórios/ação", "日本語", "a\u00a0b", "a\u2028b", "v1.2", "a@b"),
    *("@/a", "a/@", "@{", "a@{b", "a{b}", "HEAD", "a/HEAD", "head", "-a", "a/-b", "a-"),
    *(".a", "a.", "a/.b", "a./b", "a..b", "a.lock", "a.lock/b", "a.locks", "/a", "a/", "a//b"),
    *(f"a{chr(code)}b" for code in range(1, 128)),
]


def git_accepts(name):
    # Outside any repository, where git would expand shorthands such as @{-1}.
    command = ["git", "check-ref-format", "--branch", name]
    return subprocess.run(command, cwd="/", capture_output=True).returncode == 0


def test_a_branch_name_is_accepted_exactly_if_git_accepts_it(api):
    def we_accept(name):
        return api.post("/runs", TASK | {"branchName": name}).status_code == 202

    assert [name for name in BRANCHES if we_accept(name) != git_accepts(name)] == []


def test_a_key_pasted_into_the_task_is_not_stored(api):
    assert frozen(api, task=f"Use {SECRET} for it.").task == "Use [redacted] for it."
    assert SECRET not in everything_stored()
