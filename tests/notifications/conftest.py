import pytest

from tests.api.conftest import api, keys
from tests.pages.conftest import home
from tests.standins.callbacks import Receiver
from tests.standins.tools import ToolServers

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
