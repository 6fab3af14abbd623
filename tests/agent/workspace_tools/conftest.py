import pytest


@pytest.fixture
def slack(tool_servers):
    return tool_servers.slack.add_app()


@pytest.fixture
def mailbox(tool_servers):
    return tool_servers.mail.add_account()


@pytest.fixture
def tracker(tool_servers):
    return tool_servers.mcp.add_project("The cart is slow.")


@pytest.fixture
def connect(owner, settings, tool_servers):
    """Stores a tool's credential, which this process may then use."""
    from workspaces.credentials.actions import create_credential

    settings.ALLOW_HOSTS = tool_servers.hosts
    return lambda far_side, **changes: create_credential(owner, far_side.credential(**changes))
