import json

import pytest

from runs.models import Block
from tests.admin.pages import errors, page, save
from tests.workspaces.samples import OTHER_SECRET, TASK, audited, everything_stored

ADD = "/admin/runs/block/add/"


@pytest.fixture
def keyed(visitor, ours):
    settings = json.dumps(TASK | {"apiKey": OTHER_SECRET})
    save(visitor, ADD, workspace=ours.workspace.pk, name="Keyed", settings=settings)
    return ours.workspace.block_set.get(name="Keyed")


def test_a_secret_in_the_settings_is_sealed_and_never_shown(visitor, ours, keyed):
    text = visitor.get(page(keyed, "change")).text

    assert keyed.reveal() == {"apiKey": OTHER_SECRET}
    assert "Improve the shop." in text
    assert OTHER_SECRET not in text + everything_stored()
    assert audited(ours.workspace) == ("block.created", ours.user.email, "Keyed")


@pytest.mark.parametrize(
    ("typed", "left"), [({}, ["apiKey"]), ({"apiKey": ""}, ["apiKey"]), ({"apiKey": None}, [])]
)
def test_only_null_removes_a_secret(visitor, keyed, typed, left):
    save(visitor, page(keyed, "change"), name="Keyed", settings=json.dumps(TASK | typed))

    assert Block.objects.get(pk=keyed.pk).secret_names == left


@pytest.mark.parametrize(
    "settings",
    [
        '{"task": "Keep me", "maxSteps": 0, "apiKey": "SECRET"}',
        '{"task": "Keep me", "githubToken": "SECRET",}',
        '{"task": "Keep me", "api_key": "SECRET"}',
        '{"task": "Keep me", "apiKey": "half \\" SECRET"}',
        '{"task": "Keep me", "apiKey":\n  "SECRET',
        '{"task": "Keep me", "apiKey" "SECRET"}',
        "{'task': 'Keep me', 'apiKey': 'SECRET'}",
        "task: Keep me\napiKey: SECRET",
    ],
)
def test_a_form_with_a_mistake_comes_back_without_its_secret(visitor, ours, settings):
    typed = settings.replace("SECRET", OTHER_SECRET)
    reply = visitor.post(ADD, {"workspace": ours.workspace.pk, "name": "New", "settings": typed})

    assert set(errors(reply)) == {"settings"}
    assert "Keep me" in reply.text
    assert OTHER_SECRET not in reply.text


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ('{"maxSteps": 0}', "maxSteps: "),
        ('{"provider": "openai"}', "apiKey: Enter this again"),
        ('{"maxCostUsd": NaN}', "not JSON"),
        ("[]", "JSON object"),
        pytest.param("[" * 100_000, "Nest at most", id="deep"),
    ],
)
def test_a_bad_setting_is_named(visitor, keyed, settings, told):
    reply = visitor.post(page(keyed, "change"), {"name": "Keyed", "settings": settings})

    assert told in errors(reply)["settings"]
