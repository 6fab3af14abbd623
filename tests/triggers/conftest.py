import pytest


@pytest.fixture
def desk(owner, github, settings, client):
    from tests.triggers.desk import Desk  # Django is not set up yet when this file is loaded

    settings.GITHUB_URL, settings.GITHUB_SETTLE_SECONDS = github.url, 0
    yield Desk(owner, github, client)
    github.reset_faults()


@pytest.fixture(params=["webhook", "polling", "both"])
def any_way(request, desk):
    """A desk that hears of GitHub's events in each of the ways in turn."""
    desk.hears_webhooks, desk.polls = request.param != "polling", request.param != "webhook"
    return desk
