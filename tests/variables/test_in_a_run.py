import json
import subprocess

from pullsmith_demo.model import call, say
from tests.variables.samples import ENV, PASSWORD, SHOWN, TOKEN, leaks

DONE = say("Done.")
AWKWARD = 'zq"x\\7-pässwört-zq'
NOTES = call("write", path="NOTES.md", content="We use postgres.\n")


def bash(command):
    return call("bash", command=command)


def test_commands_get_the_secrets_and_nobody_else_does(team):
    printing = 'env; export -p; env | base64; node -p "JSON.stringify(process.env)"'
    env = ENV | {"ODD_SECRET": AWKWARD, "PGPASSWORD": "postgres"}

    run = team.run(
        *(bash(printing), NOTES, DONE),
        env=env,
        setupCommand=f'test "$NPM_TOKEN" = {TOKEN} && echo "$DATABASE_URL"',
        verifyCommand=f'echo "$DATABASE_URL" | grep -F {PASSWORD}',
    )

    assert (run.status, run.outputs["verified"]) == ("succeeded", True), run
    [pull], sent = team.repo.pulls, str(run.script.requests[-1].raw)
    told = json.dumps([run.data, run.events(), pull.body]) + sent
    assert not leaks(told)
    assert "-zq" not in told
    assert "hold secrets: DATABASE_URL, NPM_TOKEN, ODD_SECRET, PGPASSWORD." in sent
    assert all(text in sent for text in ("NODE_ENV=test", "MAX_TOKENS=100", "We use postgres."))


def test_a_change_that_holds_a_password_stays_off_github(team, tmp_path):
    run = team.run(bash('echo "$DATABASE_URL" > database.txt'), DONE, env=ENV)

    assert (run.status, run.error["code"], team.repo.pushes) == ("failed", "secret_in_work", [])
    assert not leaks(run.data, run.events(), run.patch())
    apply = ["git", "apply", "-"]
    subprocess.run(apply, input=run.patch(), cwd=tmp_path, check=True)
    assert (tmp_path / "database.txt").read_text() == f"{SHOWN['DATABASE_URL']}\n"


def test_a_password_that_the_repository_has_already_holds_nothing_back(team):
    team.repo.commit("main", {"compose.yml": f"url: {ENV['DATABASE_URL']}\n"})

    run = team.run(bash("echo 'port: 5432' >> compose.yml"), DONE, env=ENV)

    assert (run.status, len(team.repo.pulls)) == ("succeeded", 1), run


def test_a_token_in_the_task_is_not_quoted_on_github(team):
    token, url = "ghp_" + "q7Zp2LxV9m" * 4, f"https://ci:{PASSWORD}@pypi.example.com/simple"

    team.run(NOTES, DONE, task=f"Try {token}\nwith {url}, or Basic Authentication.")

    [pull] = team.repo.pulls
    assert (pull.title, token[:12] in pull.head) == ("Try [redacted]", False)
    assert "pypi.example.com/simple, or Basic Authentication." in pull.body
    assert token not in pull.body
    assert not leaks(pull.body)
