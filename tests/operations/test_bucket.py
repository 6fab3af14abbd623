import io

import pytest
from django.core.files import File
from django.http import HttpRequest

from pullsmith.errors import OperatorError
from pullsmith.install import nodes, storage
from runs.failures import Setback
from runs.storage.bucket import Bucket


@pytest.fixture
def configured(monkeypatch):
    def configured(url):
        monkeypatch.setenv("PULLSMITH_STORAGE_URL", url)
        return storage.django_settings()

    return configured


def test_it_stores_a_request_body_and_serves_a_file_that_is_replaced_meanwhile(s3, configured):
    bucket, request = Bucket(**configured(s3.new_url())["OPTIONS"]), HttpRequest()
    request._stream = io.BytesIO(b"a cache")
    name = bucket.save("caches/one.tar", File(request))
    assert bucket.listdir("caches") == ([], ["one.tar"])
    assert bucket.get_modified_time(name).tzinfo

    with bucket.open(name) as file:
        bucket.delete(name)
        assert file.read() == b"a cache"
    with pytest.raises(FileNotFoundError):
        bucket.open(name)


def test_a_refusal_is_a_setback_to_a_run_and_an_error_at_start(s3, configured, settings, only_host):
    backend = configured(s3.new_url().replace("secret", "hunter2"))
    with pytest.raises(Setback, match="The bucket pullsmith cannot be used"):
        Bucket(**backend["OPTIONS"]).open("work/one.patch")

    settings.STORAGES = settings.STORAGES | {"default": backend}
    with pytest.raises(OperatorError, match="Check PULLSMITH_STORAGE_URL") as refusal:
        nodes.join(workers=False)
    assert "hunter2" not in str(refusal.value)
