"""pytest may load this before Django is set up, so the fixtures import what they need."""

import pytest

from tests.support.team import unique


@pytest.fixture
def furnish(db):
    from tests.workspaces.samples import furnished_workspace

    return furnished_workspace


@pytest.fixture
def ours(furnish):
    return furnish()


@pytest.fixture
def theirs(furnish):
    return furnish()


@pytest.fixture
def visitor(ours):
    from tests.admin.pages import signed_in

    return signed_in(ours.user)


@pytest.fixture
def superuser(django_user_model):
    return django_user_model.objects.create_superuser(f"{unique('root')}@example.com")
