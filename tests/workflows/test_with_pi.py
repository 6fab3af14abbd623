"""Workflows from end to end: real workers, sandboxes, Pi and git."""

from pullsmith_demo.model import call, calls, fail, say
from tests.modes.reviewing import finding, submit
from tests.standins.callbacks import Receiver
from tests.support.scripts import DONE, WRITE_NOTES, Gate
from tests.support.team import eventually, unique


def step(team, name, script, **settings):
    settings = {"repo": team.repo.full_name, "modelCredential": script.credential} | settings
    block = team.post("/blocks", {"name": unique(name), "settings": settings})
    return {"name": name, "blockId": block["id"]}


def start(team, steps, run_input=None):
    workflow = team.post("/workflows", {"name": unique("flow"), "steps": steps})
    return team.post(f"/workflows/{workflow['id']}/runs", {"input": run_input})


def ended(team, flow):
    def look():
        found = team.api.get(f"/workflow-runs/{flow['id']}").json()
        return found["finishedAt"] and found

    return eventually(look, 180)


def task_of(script):
    return script.requests[0].messages[-1][1]


def test_plan_create_review_passes_outputs_along_through_a_restart(own_install, server_env):
    with Receiver() as bot:
        hosts = f"{server_env['PULLSMITH_ALLOW_HOSTS']},{bot.host}"
        team, creating = own_install(PULLSMITH_ALLOW_HOSTS=hosts), Gate(WRITE_NOTES)
        team.post("/notifiers", bot.notifier())
        plan = team.script(call("ask_user", question="Which file?"), say("1. Write NOTES.md"))
        create = team.script(creating, creating, DONE)  # the restart cuts the first call off
        review = team.script(submit(finding("NOTES.md", 1)), DONE)
        steps = [
            step(team, "plan", plan, mode="plan", task="Plan: <start.input>"),
            step(team, "create", create, task="Carry out:\n<plan.output>"),
            step(team, "review", review, mode="review", pullNumber="<create.pullNumber>"),
        ]
        flow = start(team, steps, "add notes")

        waiting = eventually(lambda: bot.payloads)[0]["run"]
        question = waiting["questions"][0]
        team.post(f"/runs/{waiting['id']}/questions/{question['id']}", {"answer": "NOTES.md"})
        creating.wait()
        team.server.kill()
        eventually(lambda: not team.server.is_healthy())
        team.server.start()
        creating.open()
        flow = ended(team, flow)
        eventually(lambda: len(bot.payloads) == 5, 120)

    assert (flow["status"], flow["error"]) == ("succeeded", None)
    assert "Plan: add notes" in task_of(plan)
    assert "Carry out:\n1. Write NOTES.md" in task_of(create)
    [pull] = team.repo.pulls
    assert (len(team.repo.pushes), len(pull.reviews)) == (1, 1)
    assert len(team.api.get("/runs").json()["items"]) == 3

    assert (waiting["status"], question["text"]) == ("waiting", "Which file?")
    events = [payload["event"] for payload in bot.payloads]
    assert events == ["run.waiting", *["run.succeeded"] * 3, "workflow.succeeded"]
    created = bot.payloads[2]["run"]["outputs"]
    assert (created["prUrl"], created["changedFiles"]) == (pull.html_url, ["NOTES.md"])


def test_each_item_has_its_own_searches_and_a_failed_step_stops_the_rest(team, search_providers):
    def search_too_much(request):
        searches = [call("web_search", query=f"query {number}") for number in range(21)]
        return DONE if request.tool_results else calls(*searches)

    account = search_providers.add_account("exa")
    key = team.add_credential("search", "exa", account.key, baseUrl=account.base_url)["name"]
    search = {"mode": "plan", "searchProvider": "exa", "searchCredential": key}
    research, unreached = team.script(then=search_too_much), team.script()
    loop = {"forEach": "<start.topics>", "concurrency": 2}
    steps = [
        step(team, "research", research, task="Look up <loop.item>", **search) | loop,
        step(team, "create", team.script(then=fail(401, "Bad key")), task="<research.output>"),
        step(team, "review", unreached, mode="review", pullNumber="<create.pullNumber>"),
    ]

    flow = ended(team, start(team, steps, {"topics": ["forms", "tokens"]}))

    assert len(account.searches) == 40
    for item in flow["steps"][0]["items"]:
        results = team.follow({"id": item["runId"]}).data_of("tool_result")
        assert sorted(result["isError"] for result in results) == [False] * 20 + [True]
    assert [one["status"] for one in flow["steps"]] == ["succeeded", "failed", "skipped"]
    assert (flow["status"], flow["error"]["step"]) == ("failed", "create")
    assert "Bad key" in flow["error"]["message"]
    assert (unreached.requests, team.repo.pulls) == ([], [])
