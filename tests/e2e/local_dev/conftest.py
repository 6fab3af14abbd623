import pytest


@pytest.fixture
def allowed(settings, sshd):
    """The operator lets this process reach the SSH machine."""
    settings.ALLOW_HOSTS = [sshd.host]
