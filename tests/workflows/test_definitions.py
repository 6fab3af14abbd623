import pytest

from runs.models import Run
from runs.workflows.models import WorkflowRun
from tests.api.client import problems
from tests.workspaces.samples import SECRET, TASK, audited, everything_stored, furnished_workspace


@pytest.mark.parametrize(
    ("second", "field", "words"),
    [
        ({"name": "plan"}, "name", "named plan too"),
        ({"name": "My Step"}, "name", "small letters"),
        ({"name": "start"}, "name", "another name"),
        ({"settings": {"task": "<pln.output>"}}, "settings.task", "earlier step named pln"),
        ({"settings": {"task": "<two.output>"}}, "settings.task", "earlier step named two"),
        ({"settings": {"task": "<plan.outptu>"}}, "settings.task", "no <plan.outptu>"),
        ({"settings": {"task": "<loop.item>"}}, "settings.task", "a step that repeats"),
        ({"settings": {"tsak": "x"}}, "settings.tsak", "no such field"),
        ({"settings": {"apiKey": SECRET}}, "settings", "holds no secret"),
        ({"forEach": "a, b"}, "forEach", "one tag"),
        ({"forEach": "<later.output>"}, "forEach", "earlier step named later"),
        ({"forEach": [1, 2, 3], "maxItems": 2}, "maxItems", "3 items"),
        ({"forEach": [1], "maxItems": 101}, "maxItems", "100"),
        ({"forEach": [1], "concurrency": 11}, "concurrency", "10"),
    ],
)
def test_a_mistake_is_named_by_its_step_and_field(desk, api, second, field, words):
    steps = [desk.step("plan"), desk.step("two") | second]
    reply = api.post("/workflows", {"name": "Flow", "steps": steps})

    assert words in problems(reply)[f"steps[1].{field}"]
    assert api.get("/workflows").json()["items"] == []
    assert SECRET not in reply.text + everything_stored()


def test_another_workspaces_block_cannot_be_a_step(api):
    steps = [{"name": "one", "blockId": str(furnished_workspace().block.pk)}]

    assert set(problems(api.post("/workflows", {"name": "Flow", "steps": steps}))) == {
        "steps[0].blockId"
    }


def test_a_step_cannot_send_its_blocks_key_to_another_provider(desk, api):
    step = {"name": "one", "blockId": desk.block(apiKey=SECRET)["id"]}
    steps = [step | {"settings": {"provider": "openai"}}]
    reply = api.post("/workflows", {"name": "Flow", "steps": steps})

    assert "again" in problems(reply)["steps[0].settings.apiKey"]


def test_a_refused_change_leaves_the_workflow_as_it_was(desk, api):
    workflow = desk.workflow(desk.step("one"))
    path = f"/workflows/{workflow['id']}"
    problems(api.patch(path, {"name": "New", "steps": [desk.step("two", "<one.output>")]}))

    assert api.get(path).json() == workflow
    assert api.patch(path, {"name": "New"}).json()["steps"] == workflow["steps"]
    assert audited(api.workspace)[::2] == ("workflow.changed", "New")


def test_a_block_in_use_is_not_deleted_and_its_workflows_are_named(desk, api):
    step = desk.step("one")
    workflows = [desk.workflow(step), desk.workflow(step, step | {"name": "two"})]

    reply = api.delete(f"/blocks/{step['blockId']}")
    assert reply.status_code == 409
    assert [reply.json()["message"].count(one["name"]) for one in workflows] == [1, 1]

    for workflow in workflows:
        assert api.delete(f"/workflows/{workflow['id']}").status_code == 204
    assert api.delete(f"/blocks/{step['blockId']}").status_code == 204


def test_a_workflow_is_deleted_only_when_idle_and_its_history_stays(desk, api):
    desk.start(desk.step("one"))
    path = f"/workflows/{desk.flow['workflowId']}"
    assert api.delete(path).status_code == 409

    desk.finish()
    assert api.delete(path).status_code == 204
    assert (desk.flow["workflowId"], desk.flow["status"]) == (None, "succeeded")


@pytest.mark.parametrize(
    ("last", "field"),
    [
        ({"settings": {"task": "<start.title> <one.output>"}}, "settings.task"),
        ({"settings": {"task": "<one.output>", "skills": ["gone"]}}, "settings.skills"),
        ({"settings": {"mode": "review"}}, "settings.pullNumber"),
        ({"settings": {"searchProvider": "exa"}}, "settings.searchApiKey"),
        ({"forEach": "<start.repos>", "maxItems": 1}, "maxItems"),
    ],
)
def test_a_later_steps_mistake_is_refused_before_the_first_runs(desk, api, last, field):
    workflow = desk.workflow(desk.step("one"), desk.step("last") | last)
    reply = api.post(f"/workflows/{workflow['id']}/runs", {"input": {"repos": ["a/b", "a/c"]}})

    assert problems(reply)[f"steps[1].{field}"].startswith("Step last: ")
    assert not Run.objects.filter(workspace=api.workspace).exists()
    assert not WorkflowRun.objects.filter(workspace=api.workspace).exists()


def test_an_idempotency_key_starts_one(desk, api):
    path, key = f"/workflows/{desk.workflow(desk.step('one'))['id']}/runs", {"Idempotency-Key": "k"}
    first, again = (api.post(path, {"input": "x"}, key).json() for _ in range(2))

    assert (first["id"], len(desk.active)) == (again["id"], 1)
    assert api.post(path, {"input": "y"}, key).status_code == 409


def test_outside_a_workflow_a_steps_tag_is_refused_and_code_is_left_alone(desk, api):
    refused = api.post("/runs", TASK | {"task": "Follow <plan.output>"})
    api.create("/runs", TASK | {"task": "Restyle <modal.content> and <motion.div>"})

    assert "<plan.output> has a value only in a workflow" in problems(refused)["task"]
    assert desk.tasks == ["Restyle <modal.content> and <motion.div>"]
