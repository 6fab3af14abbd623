import io
import tarfile

import pytest
from django.utils import timezone

from pullsmith.errors import OperatorError
from pullsmith.install.backups import MANIFEST, Manifest
from pullsmith.install.backups.restoring import restore_backup
from pullsmith.install.backups.writing import write_backup


def archive(**fields):
    defaults = {"made_at": timezone.now(), "migrations": [], "columns": {}, "sealed_with": ["x"]}
    text, buffer = Manifest(**defaults | fields).model_dump_json().encode(), io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        member = tarfile.TarInfo(MANIFEST)
        member.size = len(text)
        tar.addfile(member, io.BytesIO(text))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (b"-- PostgreSQL database dump", "damaged"),
        (archive()[:-6], "damaged"),
        (archive()[:-8] + bytes(8), "damaged"),
        (archive(migrations=[("runs", "9999_later")]), "newer version"),
        (archive(), "Add the original's key to PULLSMITH_ENCRYPTION_KEYS"),
    ],
    ids=["empty", "other", "cut", "checksum", "newer", "keyless"],
)
def test_a_backup_that_cannot_work_is_refused_before_the_database_is_used(content, cause, tmp_path):
    (tmp_path / "backup").write_bytes(content)
    with pytest.raises(OperatorError, match=cause):
        restore_backup(tmp_path / "backup")


def test_a_backup_replaces_no_file(tmp_path):
    (tmp_path / "backup").write_text("yesterday's")
    with pytest.raises(OperatorError, match="exists"):
        write_backup(tmp_path / "backup", with_keys=True)
    assert (tmp_path / "backup").read_text() == "yesterday's"
