"""pytest may load this before Django is set up, so the fixtures import what they need."""

import pytest


@pytest.fixture
def api(owner):
    from tests.api.client import Api

    return Api(owner)


@pytest.fixture
def keys(owner):
    """What a run needs: a model key and a GitHub token."""
    from tests.workspaces.samples import add_github_token, add_key

    return add_key(owner), add_github_token(owner)
