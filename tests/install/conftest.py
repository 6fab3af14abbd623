import shutil
from contextlib import ExitStack, closing

import pytest

from tests.support.ready_database import with_database
from tests.support.server import Server, scratch_dir


@pytest.fixture
def scratch():
    path = scratch_dir()
    yield path
    shutil.rmtree(path)


@pytest.fixture
def install(scratch):
    """Makes servers that are not started yet, and closes them after the test."""
    with ExitStack() as stack:

        def make(folder="data", port=None, **env):
            return stack.enter_context(closing(Server(scratch / folder, env, port)))

        yield make


@pytest.fixture(scope="module")
def serving():
    """One server for a whole module. Each test leaves it healthy."""
    path = scratch_dir()
    try:
        with Server(with_database(path / "data"), {"PULLSMITH_LEASE_SECONDS": "3"}) as server:
            yield server
    finally:
        shutil.rmtree(path)
