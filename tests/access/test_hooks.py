"""A webhook's door opens to a signature, and to no person, however they are signed in."""

import pytest

from runs.triggers.actions import create_trigger
from tests.access.rule import ASKED_TO_SIGN_IN
from tests.access.rules import HOOKS
from tests.access.scene import Scene
from tests.workspaces.samples import SECRET
from workspaces.credentials.actions import create_credential


@pytest.fixture
def scene(db):
    scene, hook = Scene(), {"name": "Hook", "kind": "webhook", "secret": SECRET}
    ours = scene.ours
    create_credential(ours.owner, hook | {"provider": "github"})
    ours.trigger = create_trigger(ours.owner, hook | {"blockId": str(ours.block.pk)})
    return scene


def test_no_visitor_gets_through_without_a_signature(scene):
    for (method, pattern), rule in HOOKS.items():
        for visitor in scene.visitors:
            result = scene.attempt(visitor, method, pattern, rule)
            assert result.outcome == ASKED_TO_SIGN_IN, (visitor, pattern)
            scene.assert_harmless(result)
