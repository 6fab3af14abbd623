"""A host starts only if it can read what the others write."""

import pytest

from pullsmith.errors import OperatorError
from pullsmith.install import nodes, storage
from runs.models.host import Host
from tests.operations.rows import ago

pytestmark = pytest.mark.usefixtures("only_host", "storage")


@pytest.fixture
def join(settings):
    def join(name, keys=("old",), secret="secret"):
        settings.HOST_ID, settings.ENCRYPTION_KEYS, settings.SECRET_KEY = name, list(keys), secret
        nodes.join(workers=False)

    return join


@pytest.mark.parametrize(
    ("given", "variable"),
    [
        ({"secret": "another"}, "PULLSMITH_SECRET_KEY"),
        ({"keys": ["another"]}, "PULLSMITH_ENCRYPTION_KEYS"),
        ({"keys": ["new", "old"]}, "PULLSMITH_ENCRYPTION_KEYS"),  # `a` could not read its seals
    ],
)
def test_a_host_with_other_keys_is_refused(join, given, variable):
    join("a")
    with pytest.raises(OperatorError, match=f"{variable} differs") as refusal:
        join("b", **given)
    assert str(refusal.value).count("\n- ") == 1
    assert not Host.objects.filter(pk="b").exists()


def test_keys_are_changed_one_host_at_a_time(join):
    for keys in (["old"], ["old", "new"], ["new", "old"], ["new"]):
        join("a", keys)
        join("b", keys)
    assert [host.encryption_keys for host in Host.objects.all()] == [nodes.key_fingerprints()] * 2


def test_a_stopped_host_holds_back_a_newcomer_but_no_member(join):
    join("a")
    join("b")
    Host.objects.update(joined_at=ago(hours=1))
    with pytest.raises(OperatorError, match="pullsmith hosts --forget"):
        join("c", secret="another")
    join("b", secret="another")
    join("c", secret="another")


@pytest.mark.parametrize(
    "url",
    [
        *("bucket", "https://key:hunter2@bucket", "s3://", "s3://key@bucket", "file://relative"),
        *("s3://key:hunter2/x@bucket", "s3://bucket?zone=1", "s3://bucket?endpoint=minio:9000"),
    ],
)
def test_a_wrong_storage_address_is_explained_without_its_secret(url, monkeypatch):
    monkeypatch.setenv("PULLSMITH_STORAGE_URL", url)
    with pytest.raises(OperatorError, match="PULLSMITH_STORAGE_URL must look like") as refusal:
        storage.django_settings()
    assert "hunter2" not in str(refusal.value)
