"""What the dashboard's pages show, as a program reads it."""

import pytest
from django.utils import timezone

from runs.models import Run
from tests.api.client import Api
from tests.workspaces.samples import SECRET, TASK, furnished_workspace, open_question
from workspaces.actions.tokens import create_token


@pytest.fixture
def rows(db):
    return furnished_workspace()


def ids(api, path):
    return [item["id"] for item in api.get(path).json()["items"]]


def test_even_a_limited_token_learns_whom_it_acts_as(rows):
    api = Api(rows.owner)
    api.secret = create_token(rows.owner, name="CI", block_ids=[rows.block.pk])[1]

    me = api.get("/me").json()

    assert (me["id"], me["email"], me["role"]) == (str(rows.owner.pk), rows.user.email, "owner")
    assert me["workspace"]["slug"] == rows.workspace.slug
    assert me["token"]["blockIds"] == [str(rows.block.pk)]
    assert api.secret not in str(me)


def test_the_inbox_lists_a_question_until_it_is_answered_or_expires(rows):
    api, lapsed = Api(rows.owner), open_question(rows.plan)
    lapsed.expires_at = timezone.now()
    lapsed.save()
    furnished_workspace()

    [asked] = api.get("/questions").json()["items"]
    assert ids(api.as_a("viewer"), "/questions") == []

    api.post(f"/runs/{asked['runId']}/questions/{asked['id']}", {"approve": True})
    assert ids(api, "/questions") == []


def test_a_conversation_and_a_workflow_list_only_their_own_runs(rows):
    api, flow = Api(rows.owner), rows.workflowrun

    assert ids(api, f"/conversations/{rows.conversation.pk}/runs") == [str(rows.plan.pk)]
    assert ids(api, f"/workflows/{flow.workflow_id}/runs") == [str(flow.pk)]
    assert ids(api, f"/workflows/{rows.workflow.pk}/runs") == []


def test_a_runs_settings_make_a_block_and_hold_no_secret(api, keys):
    run = api.create("/runs", TASK | {"apiKey": SECRET, "maxSteps": 7, "maxCostUsd": 1.5})

    reply = api.get(f"/runs/{run['id']}/settings")
    block = api.create("/blocks", {"name": "Again", "settings": reply.json()["settings"]})
    again = api.create("/runs", {"blockId": block["id"]})

    assert SECRET not in reply.text
    assert Run.objects.get(pk=again["id"]).settings == Run.objects.get(pk=run["id"]).settings


@pytest.mark.parametrize("path", ["/ready-made?", "/models?provider=anthropic&"])
def test_a_computed_list_is_paged_too(api, path):
    found, cursor = [], ""
    while cursor is not None:
        page = api.get(f"{path}limit=2&cursor={cursor}").json()
        found, cursor = [*found, page["items"]], page["next"]

    assert len(found[0]) == 2
    assert [item for page in found for item in page] == api.get(path).json()["items"]
