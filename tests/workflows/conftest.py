import pytest

from tests.api.conftest import api, keys
from tests.views.pages.conftest import browser, home, page, visit

__all__ = ["api", "browser", "home", "keys", "page", "visit"]


@pytest.fixture
def desk(api, keys):
    from tests.workflows.desk import Desk

    return Desk(api)
