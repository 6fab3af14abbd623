from concurrent.futures import ThreadPoolExecutor

import pytest

from pullsmith_demo.model import say
from tests.api.client import Api, problems
from tests.workspaces.samples import TASK, furnished_workspace

KEY = {"Idempotency-Key": "deploy-42"}


def test_a_repeated_request_returns_the_first_run(api, keys):
    first = api.post("/runs", TASK, KEY)
    again = api.post("/runs", dict(reversed(TASK.items())), KEY)

    assert (again.status_code, again.json()["id"]) == (202, first.json()["id"])
    assert api.workspace.run_set.count() == 1


def test_without_a_key_each_request_is_a_run(api, keys):
    assert api.create("/runs", TASK)["id"] != api.create("/runs", TASK)["id"]


def test_a_key_cannot_serve_a_different_request(api, keys):
    api.post("/runs", TASK, KEY)

    problems(api.post("/runs", TASK | {"draft": False}, KEY), 409)


def test_a_refused_request_does_not_use_up_its_key(api, keys):
    problems(api.post("/runs", {}, KEY))

    assert api.post("/runs", TASK, KEY).status_code == 202


def test_each_workspace_has_its_own_keys(api, keys):
    other = Api(furnished_workspace().owner)

    assert api.post("/runs", TASK, KEY).json()["id"] != other.post("/runs", TASK, KEY).json()["id"]


@pytest.mark.parametrize("key", ["x" * 256, "a\0b"], ids=["long", "nul"])
def test_a_key_that_cannot_be_stored_is_named(api, keys, key):
    assert set(problems(api.post("/runs", TASK, {"Idempotency-Key": key}))) == {"Idempotency-Key"}


def test_a_repeated_message_steers_once_even_after_the_turn(api, keys):
    run = api.create("/runs", TASK)
    path, text = f"/runs/{run['id']}/messages", {"text": "Use tabs."}

    first = api.post(path, text, KEY)
    api.workspace.run_set.update(takes_messages=False)

    assert (first.status_code, api.post(path, text, KEY).status_code) == (202, 202)
    problems(api.post(path, {"text": "Use spaces."}, KEY), 409)
    assert api.workspace.run_set.get().steering.count() == 1


def test_a_repeated_message_to_a_conversation_neither_steers_nor_starts_again(db):
    rows = furnished_workspace()
    api, path = Api(rows.owner), f"/conversations/{rows.conversation.pk}/messages"
    rows.conversation.runs.update(takes_messages=False)

    def send(text, key):
        return api.post(path, {"text": text}, {"Idempotency-Key": key})

    turns = [send(text, text).json()["id"] for text in ("Start.", "Steer.", "Start.", "Steer.")]
    rows.conversation.runs.update(takes_messages=False)
    turns.append(send("Steer.", "Steer.").json()["id"])

    assert set(turns) == {str(rows.conversation.runs.get(follows=rows.plan).pk)}
    assert [one.text for one in rows.conversation.runs.get(pk=turns[0]).steering.all()] == [
        "Steer."
    ]
    problems(send("Other.", "Start."), 409)
    problems(send("Other.", "Steer."), 409)


def test_a_schedule_that_is_fired_twice_with_one_key_fires_once(db):
    rows = furnished_workspace()
    api, path = Api(rows.owner), f"/triggers/{rows.trigger.pk}/fire"

    first, again, other = (api.post(path, None, key).json()["id"] for key in (KEY, KEY, {}))

    assert first == again != other


def test_requests_that_arrive_together_start_one_run(team):
    team.script(say("Nothing to do."))
    body = TASK | {"repo": team.repo.full_name}
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: team.api.post("/runs", json=body, headers=KEY), range(8)))
    team.follow(replies[0].json())

    run = team.workspace.run_set.get()
    assert {(reply.status_code, reply.json()["id"]) for reply in replies} == {(202, str(run.pk))}
