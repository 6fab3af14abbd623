"""Stored files in an S3-compatible bucket. Importing this needs the `s3` extra."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from runs.failures import Setback

_SMALL = 16 * 1024**2


class Bucket(S3Storage):  # type: ignore[misc]
    """A step that meets an outage of the bucket is tried again, as with GitHub."""

    def __init__(self, **options: Any) -> None:
        config = Config(
            connect_timeout=10,
            retries={"mode": "standard"},
            max_pool_connections=50,
            s3={"addressing_style": "path" if options.get("endpoint_url") else "auto"},
            # Many compatible servers refuse the checksums that boto3 adds by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        trusted = os.environ.get("SSL_CERT_FILE") or None
        super().__init__(client_config=config, max_memory_size=_SMALL, verify=trusted, **options)

    def _open(self, name: str, mode: str = "rb") -> Any:
        with self._reaching():
            file = super()._open(name, mode)
            if file.size <= _SMALL:
                file.open()  # fetches it now, since a newer snapshot may replace it at any moment
            return file

    def _save(self, name: str, content: Any) -> Any:
        with self._reaching():
            if hasattr(getattr(content, "file", content), "seek"):
                return super()._save(name, content)
            with tempfile.SpooledTemporaryFile(_SMALL) as copy:  # of a request's body
                shutil.copyfileobj(content, copy)
                return super()._save(name, File(copy))

    def delete(self, name: str) -> None:
        with self._reaching():
            super().delete(name)

    def exists(self, name: str) -> bool:
        with self._reaching():
            return bool(super().exists(name))

    def listdir(self, name: str) -> Any:
        with self._reaching():
            return super().listdir(name)

    def get_modified_time(self, name: str) -> datetime:
        with self._reaching():
            modified: datetime = super().get_modified_time(name)
            return modified

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (Boto3Error, BotoCoreError, ClientError) as error:
            if isinstance(error, ClientError) and error.response["Error"]["Code"] in _MISSING:
                raise FileNotFoundError(str(error)) from None
            message = f"The bucket {self.bucket_name} cannot be used: {error}"
            raise Setback("storage_unavailable", message) from None


_MISSING = ("404", "NoSuchKey")
