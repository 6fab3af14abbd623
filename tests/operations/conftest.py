import shutil
from contextlib import ExitStack, closing

import pytest

from tests.support.fleet import Fleet
from tests.support.s3 import S3
from tests.support.server import Server, scratch_dir


@pytest.fixture(scope="package")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def fleet(server_env, s3):
    """A database and a bucket, with no host yet."""
    with Fleet(server_env | {"PULLSMITH_STORAGE_URL": s3.new_url()}) as fleet:
        yield fleet
        print(fleet.output())


@pytest.fixture
def empty_install(server_env):
    """Makes servers that are not started."""
    with ExitStack() as stack:
        scratch = scratch_dir()
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield lambda name, **env: stack.enter_context(
            closing(Server(scratch / name, server_env | env))
        )


@pytest.fixture
def only_host(db, settings):
    """Within this test's transaction, the shared server's host does not exist."""
    from runs.db.locks import SLOTS, exclusively
    from runs.models.heartbeat import Heartbeat
    from runs.models.host import Host, Slot

    settings.HOST_ID = "here"
    with exclusively(SLOTS):
        for model in (Slot, Heartbeat, Host):
            model.objects.all().delete()


@pytest.fixture
def storage(settings, tmp_path):
    from django.core.files.storage import default_storage

    backend = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "storage"}}
    settings.STORAGES = settings.STORAGES | {"default": backend}
    return default_storage
