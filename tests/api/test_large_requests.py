"""A request that is too large or too deep is refused with the limit, and never with a 500."""

import json
from urllib.parse import urlencode

import pytest
from django.forms import Textarea

from runs.models import Block
from runs.workflows.models import Workflow
from tests.api.client import problems
from tests.api.document import operations
from tests.views.dashboard.conftest import home
from tests.workspaces.samples import TASK

__all__ = ["home"]

DEEP = "[" * 100_000
NESTED = "[" * 600 + "]" * 600


def add_blocks(api, count, **settings):
    blocks = (Block(workspace=api.workspace, name=f"b{n}", settings=settings) for n in range(count))
    return Block.objects.bulk_create(blocks)


def test_a_large_json_document_is_told_to_come_as_a_file_and_then_is_accepted(team):
    text = "Выпуск по вторникам. " * 73_000
    body = json.dumps({"name": "big.md", "text": text}, ensure_ascii=False).encode()

    as_json = team.api.post("/documents", content=body)
    as_file = team.api.post("/documents", params={"name": "big.md"}, content=text.encode())

    assert len(body) > 2_700_000
    assert problems(as_json, 413) == {}
    assert "2097152 bytes" in as_json.json()["message"]
    assert as_file.status_code == 201


def test_no_route_fails_on_a_large_or_deep_body_or_on_many_parameters(api):
    bodies = [b" " * 2_700_000, DEEP.encode(), f'{{"name": {NESTED}}}'.encode()]
    paths = [one.path for one in operations() if one.method == "POST" and "{id}" not in one.path]

    replies = [api.post(path, body) for path in paths for body in bodies]
    replies += [api.get(f"{path}?{'a=1&' * 6000}") for path in ("/runs", "/export")]

    assert len(paths) > 10
    assert {reply.status_code for reply in replies} == {413, 422}


@pytest.mark.parametrize("value", [DEEP, "x" * 1_500_000], ids=["deep", "long"])
@pytest.mark.parametrize(
    "path", ["runs/new", "blocks/new", "blocks/import", "workflows/new", "skills/import"]
)
def test_no_form_fails_on_a_large_or_deep_field(client, home, api, keys, path, value):
    add_blocks(api, 1, **TASK)
    fields = client.get(f"{home}/{path}").context["form"].fields
    names = [name for name, field in fields.items() if isinstance(field.widget, Textarea)]
    valid = TASK | {"name": "Large", "kind": "schedule", "cron": "0 0 * * *"}

    replies = [client.post(f"{home}/{path}", valid | {name: value}) for name in names]

    assert replies
    assert {reply.status_code for reply in replies} <= {200, 302}


@pytest.mark.parametrize("setting", ["repo", "pullNumber"])
def test_a_long_address_is_refused_before_it_is_parsed(api, setting):
    reply = api.post("/runs", TASK | {setting: "." * 1_000_000})

    assert "500 characters" in problems(reply)[setting]


def test_a_list_of_names_may_hold_a_great_many_spaces(api):
    settings = TASK | {"requireApproval": "bash" + " " * 1_000_000 + "x, write"}

    block = api.create("/blocks", {"name": "Spacious", "settings": settings})

    assert block["settings"]["requireApproval"][1] == "write"


def test_an_export_of_2000_blocks_works_and_one_more_is_refused_with_the_limit(api, client, home):
    ids = [block.pk for block in add_blocks(api, 2001, task="Tidy up.")]

    def download(chosen):
        body = urlencode({"block": chosen, "download": 1}, doseq=True)
        return client.post(f"{home}/blocks/export", body, "application/x-www-form-urlencoded")

    assert len(download(ids[:2000]).json()["blocks"]) == 2000
    assert "at most 2,000 blocks" in download(ids).text
    assert problems(api.get("/export")) == {}
    assert "at most 2,000 blocks" in api.get("/export").text


def test_too_many_workflows_are_refused_likewise(api):
    flows = (Workflow(workspace=api.workspace, name=f"w{number}") for number in range(2001))
    Workflow.objects.bulk_create(flows)

    assert "as many workflows" in api.get("/export").json()["message"]


@pytest.mark.parametrize("task", ["x" * 200_000, "毎" * 70_000], ids=["ASCII", "Japanese"])
def test_an_export_is_never_larger_than_an_import_takes(api, task):
    blocks = add_blocks(api, 10, task=task)
    nine = api.get("/export?" + "&".join(f"blockId={block.pk}" for block in blocks[:9]))

    assert "at most 2,000,000 bytes" in api.get("/export").json()["message"]
    assert len(api.post("/import", nine.content).json()["blocks"]) == 9
