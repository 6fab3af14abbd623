"""Turns PULLSMITH_STORAGE_URL into Django's settings for stored files."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from pullsmith import environment
from pullsmith.errors import OperatorError
from pullsmith.install import home

VARIABLE = "PULLSMITH_STORAGE_URL"

# The value may hold a secret, so it is never repeated.
_WRONG = (
    f"{VARIABLE} must look like s3://KEY:SECRET@BUCKET/PREFIX?endpoint=https://HOST&region=NAME, "
    "in which only the bucket is required and a / in the secret is written %2F, or like "
    "file:///shared/folder."
)


def django_settings() -> dict[str, Any]:
    if not (text := environment.text(VARIABLE)):
        return _folder(home.data_dir() / "storage")
    try:
        url = urlsplit(text)
        if url.scheme == "s3" and url.hostname and url.port is None and "@" not in url.path:
            return _bucket(url)
    except ValueError:
        raise OperatorError(_WRONG) from None
    if url.scheme == "file" and not url.netloc and url.path.startswith("/"):
        return _folder(Path(unquote(url.path)))
    raise OperatorError(_WRONG)


def _folder(location: Path) -> dict[str, Any]:
    modes = {"file_permissions_mode": 0o600, "directory_permissions_mode": 0o700}
    return {"BACKEND": "runs.storage.folder.Folder", "OPTIONS": {"location": location, **modes}}


def _bucket(url: SplitResult) -> dict[str, Any]:
    query = dict(parse_qsl(url.query))
    has_endpoint = query.get("endpoint", "https://").startswith(("http://", "https://"))
    has_half_a_login = bool(url.username) != bool(url.password)
    if query.keys() - {"endpoint", "region"} or not has_endpoint or has_half_a_login:
        raise OperatorError(_WRONG)
    if not (find_spec("storages") and find_spec("boto3")):
        raise OperatorError(f"{VARIABLE} names a bucket. Run `uv sync --inexact --extra s3`.")
    options = {
        "bucket_name": url.hostname,
        "location": unquote(url.path).strip("/"),
        "access_key": unquote(url.username or ""),
        "secret_key": unquote(url.password or ""),
        "endpoint_url": query.get("endpoint"),
        "region_name": query.get("region"),
    }
    return {
        "BACKEND": "runs.storage.bucket.Bucket",
        "OPTIONS": {k: v for k, v in options.items() if v},
    }
