import pytest


@pytest.fixture
def desk(owner, github, settings):
    from tests.modes.babysit.desk import Desk  # Django is not set up yet when this file is loaded

    settings.GITHUB_URL, settings.GITHUB_SETTLE_SECONDS = github.url, 0
    yield Desk(owner, github)
    github.reset_faults()
