import pytest


@pytest.fixture
def api(owner):
    from tests.api.client import Api

    return Api(owner)


@pytest.fixture
def home(client, owner):
    """The workspace's path, with `client` signed in as its owner."""
    client.force_login(owner.user)
    return f"/w/{owner.workspace.slug}"


@pytest.fixture
def hub(settings, github):
    """The GitHub stand-in, as this process's GitHub."""
    settings.GITHUB_URL = github.url
    yield github
    github.reset_faults()


@pytest.fixture
def verdict(api):
    """Stores a credential and tests it. Returns (whether it works, the message)."""

    def try_out(credential, **trial):
        stored = credential if "id" in credential else api.create("/credentials", credential)
        reply = api.post(f"/credentials/{stored['id']}/test", trial)
        assert reply.status_code == 200, reply.text
        return reply.json()["works"], reply.json()["message"]

    return try_out
