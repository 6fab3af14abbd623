import json

import pytest

from pullsmith.cli.evaluation import figures
from pullsmith.cli.evaluation.cases import read_cases
from tests.support.scripts import DONE, WRITE_NOTES, bash
from workspaces.text_files import Unreadable

SHA = "0123456789abcdef" * 2 + "01234567"
CASE = {"task": 'Say "olá",\ntwice', "commit": SHA, "verify": "make; true"}
ROW = f'"Say ""olá"",\ntwice",{SHA},make; true'


def test_cases_run_from_their_commits_and_publish_nothing(team, block, pullsmith, tmp_path):
    old = team.repo.git("rev-parse", "main").strip()
    team.repo.commit("main", {"later.txt": "Later\n"})
    script = block(
        *(bash("false"), WRITE_NOTES, DONE),
        then=DONE,
        memoryType="conversation",
        conversationId="one",
        maxReflections=1,
        requireApproval=["publish", "write"],
    )
    verify = "test -e NOTES.md && test ! -e later.txt && echo '<start.x>'"
    cases = [
        {"name": "Notes", "task": "the <start.title> tag", "commit": old, "verify": verify},
        {"task": "nothing", "commit": old, "verify": "false"},
    ]
    (file := tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))

    done = pullsmith("eval", "Fix it", file, "--concurrency", 1, "--json")

    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    names = ("name", "verified", "toolCalls", "failedCalls", "reflections")
    assert [[case[name] for name in names] for case in summary["cases"]] == [
        ["Notes", True, 2, 1, 0],
        ["nothing", False, 0, 0, 1],
    ]
    assert summary["totals"]["modelCalls"] == len(script.requests) == 5
    assert "Fix the <start.title> tag" in script.requests[0].messages[-1][1]
    assert "start.title" not in script.requests[3].raw
    assert team.repo.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main"]
    table = figures.describe(summary).splitlines()
    assert table[3].split()[:6] == ["Total", "5", "2", "1", "0", "1"]
    assert table[-1] == "Verified: 1 of 2 (50%)"


def test_a_broken_last_case_or_a_refused_setting_starts_no_run(team, block, pullsmith, tmp_path):
    block()
    (broken := tmp_path / "broken.csv").write_text(f"task,commit,verify\n{ROW}\nGo,main,true\n")
    (good := tmp_path / "good.json").write_text(json.dumps([CASE] * 3))

    refusals = [pullsmith("eval", "Fix it", file, "--skills", "none") for file in (broken, good)]

    assert [done.returncode for done in refusals] == [1, 1]
    assert "broken.csv: Line 4: 'main' is not a full commit id" in refusals[0].stderr
    assert "skills: There is no skill named none" in refusals[1].stderr
    assert team.api.get("/runs").json()["items"] == []


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([CASE], indent=2),
        json.dumps({"cases": [CASE | {"notes": [1], "repo": None}]}),
        f"\n{json.dumps(CASE)}\n\n",
        f"task,commit,verify\n{ROW}",
        f"Our cases\n\nTask,Base commit,verify_command,\n,,\n{ROW},\n",
        f'sep=;\ncommit;task;verify\n{SHA.upper()};"Say ""olá"",\ntwice";"make; true"',
    ],
)
def test_every_format_gives_the_same_case(text):
    [case] = read_cases(text)

    assert vars(case).items() >= CASE.items()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[]", "no cases"),
        ("Fix the cart.", "neither JSON nor a table"),
        (f'{json.dumps(CASE)}\n{{"task": }}', "Line 2, column 10 is not valid JSON"),
        (json.dumps([CASE, "Go"]), "Case 2 must be an object"),
        (json.dumps([CASE | {"verify": True}]), "Case 1: `verify` must be plain text"),
        (json.dumps([CASE | {"sha": SHA}]), "Case 1 gives `commit` twice"),
        (f"task,commit,verfy\n{ROW}", "Line 2 has no `verify`"),
        (f"task,commit,verify\nGo,{SHA},test a,b", "Line 2 has more cells"),
        (f'task,commit,verify\nGo,{SHA},"true\nGo,{SHA},true', "Line 2 has a quote out of place"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(text, problem):
    with pytest.raises(Unreadable, match=problem):
        read_cases(text)
