import base64

import pytest
from asgiref.sync import async_to_sync
from django.db import transaction
from django.utils import timezone

from runs.actions.start import start_run
from runs.gateway.screenshots import MOST_BYTES, MOST_SCREENSHOTS, take_screenshot
from runs.models import Attempt, Run
from runs.views.run_page.timeline import render_event
from tests.support.team import make_owner
from tests.workspaces.samples import TASK, add_github_token, add_key
from workspaces.errors import Forbidden, Invalid

PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
def owner(committed):
    """Other threads store a screenshot, so they must see the rows."""
    return make_owner()


@pytest.fixture
def attempt(owner):
    add_key(owner), add_github_token(owner)
    with transaction.atomic():
        run = start_run(owner, TASK)
        # No worker takes up a finished run.
        Run.objects.filter(pk=run.pk).update(status="cancelled", finished_at=timezone.now())
    return Attempt(run=run, job={"browser": "required"})


def upload(attempt, image=PNG, call="first"):
    body = {
        "call": call,
        "url": 'http://localhost/"><b>',
        "image": base64.b64encode(image).decode(),
    }
    return async_to_sync(take_screenshot)(attempt, body)


def test_a_screenshot_that_is_sent_twice_shows_once_in_the_trace(attempt, owner, client):
    upload(attempt), upload(attempt)
    event = attempt.run.events.get(type="screenshot")
    client.force_login(owner.user)

    assert f'<img src="{event.data["path"]}"' in render_event(event)
    assert "<b>" not in render_event(event)
    assert client.get(event.data["path"])["Content-Type"] == "image/png"


def test_only_an_image_from_a_run_with_a_browser_is_taken(attempt):
    with pytest.raises(Invalid, match="JPEG or a PNG"):
        upload(attempt, b"<svg/>")
    attempt.job = {}
    with pytest.raises(Forbidden):
        upload(attempt)
    assert not attempt.run.attachments.exists()


def test_the_agent_is_told_of_a_screenshot_past_the_limits(attempt):
    assert "larger than 2 MB" in upload(attempt, PNG + bytes(MOST_BYTES))
    told = [upload(attempt, call=str(number)) for number in range(MOST_SCREENSHOTS + 1)]

    assert "not in the trace" in told[-1]
    assert attempt.run.attachments.count() == MOST_SCREENSHOTS
