import pytest

from tests.api.conftest import api, keys
from tests.standins.callbacks import Receiver
from tests.standins.tools import ToolServers
from tests.views.pages.conftest import home

__all__ = ["api", "home", "keys"]


@pytest.fixture
def bot(settings):
    with Receiver() as receiver:
        settings.ALLOW_HOSTS = [receiver.host]
        yield receiver


@pytest.fixture
def far_side(settings):
    with ToolServers() as servers:
        settings.ALLOW_HOSTS = servers.hosts
        yield servers
