"""What an earlier release wrote, as if it had been written a moment ago on this machine."""

import gzip
import io
import json
import re
import tarfile
from datetime import UTC, datetime
from pathlib import Path

FOLDERS = sorted(Path(__file__).parent.glob("version-*"))

_TIME = re.compile(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d")


def unzipped(path):
    return gzip.decompress(path.read_bytes()).decode()


class Release:
    """Only times and the stand-ins' ports are changed, in the stored rows and the facts alike.

    Otherwise the runs would be past their deadlines, and would call servers that are long gone.
    """

    def __init__(self, folder, hosts):
        self.folder = folder
        facts = unzipped(folder / "facts.json.gz")
        written = json.loads(facts)
        self._age = datetime.now(UTC) - datetime.fromisoformat(written["madeAt"])
        self._hosts = {old: hosts[name] for name, old in written["hosts"].items()}
        self.facts = json.loads(self._renewed(facts))

    def database(self):
        return self._renewed(unzipped(self.folder / "database.sql.gz"))

    def unpack_data(self, data_dir):
        with tarfile.open(self.folder / "data.tar.gz") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                path = data_dir / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())

    def write_backup(self, path):
        with tarfile.open(self.folder / "backup.tar.gz") as old, tarfile.open(path, "w:gz") as new:
            for member in old:
                content = old.extractfile(member).read()
                if member.name.startswith("tables/"):
                    content = self._renewed(content.decode()).encode()
                member.size = len(content)
                new.addfile(member, io.BytesIO(content))

    def _renewed(self, text):
        text = re.sub(r"127\.0\.0\.1:\d+", lambda old: self._hosts.get(old[0], old[0]), text)
        return _TIME.sub(self._later, text)

    def _later(self, time):
        return (datetime.fromisoformat(time[0]) + self._age).isoformat(time[1], "seconds")
