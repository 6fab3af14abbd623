import pytest

from tests.support import browser


@pytest.fixture
def home(client, owner):
    """The workspace's path, with `client` signed in as its owner."""
    client.force_login(owner.user)
    return f"/w/{owner.workspace.slug}"


@pytest.fixture
def chromium():
    """Not launched yet, since `served_pages` has to be entered first."""
    return browser.chromium


@pytest.fixture
def api(owner):
    from tests.api.client import Api

    return Api(owner)


@pytest.fixture
def add_run(owner):
    """Just the row. It has ended, unless its status says otherwise."""
    from django.utils import timezone

    from runs.models import Run
    from tests.support.team import ACTIVE

    def add(title="A task", status="succeeded", at=None, **fields):
        at = at or timezone.now()
        usual = {"workspace": owner.workspace, "mode": "create_pr", "started_by": owner.user}
        usual["finished_at"] = None if status in ACTIVE else at
        run = Run.objects.create(title=title, status=status, **usual | fields)
        Run.objects.filter(pk=run.pk).update(created_at=at)
        return run

    return add
