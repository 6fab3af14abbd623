from tests.api.client import problems
from tests.workspaces.samples import TASK


def test_a_run_joins_a_conversation_that_was_created_ahead_of_it(api, keys):
    created = api.create("/conversations", {"title": " Discounts "})

    run = api.create("/runs", TASK | {"conversationId": created["conversationId"]})

    path = f"/conversations/{created['id']}"
    assert [turn["id"] for turn in api.get(f"{path}/runs").json()["items"]] == [run["id"]]
    assert api.get(path).json()["title"] == "Discounts"


def test_a_conversation_id_is_taken_once(api):
    assert api.create("/conversations", {"conversationId": "shop"})["title"] == "shop"

    assert problems(api.post("/conversations", {"conversationId": "shop"}), 409) == {
        "conversationId": "The conversation shop exists already."
    }


def test_only_the_title_can_be_changed(api):
    path = f"/conversations/{api.create('/conversations', {})['id']}"

    assert api.patch(path, {"title": "Discounts"}).json()["title"] == "Discounts"
    assert set(problems(api.patch(path, {"title": " ", "conversationId": "other"}))) == {
        "title",
        "conversationId",
    }
    assert api.get(path).json()["title"] == "Discounts"


def test_a_conversation_without_turns_says_how_to_begin(api, client):
    path = f"/conversations/{api.create('/conversations', {})['id']}"
    client.force_login(api.actor.user)

    reply = api.post(f"{path}/messages", {"text": "Go."})
    page = client.get(f"/w/{api.workspace.slug}{path}").text

    assert (reply.status_code, "Start a run" in reply.json()["message"]) == (409, True)
    assert "No turns here" in page
    assert "Write to the agent" not in page
