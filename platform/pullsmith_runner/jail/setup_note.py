"""What is known about a setup's result. It travels inside the result's archive."""

import hashlib
import json
import posixpath
from dataclasses import asdict, dataclass

from pullsmith_wire.setup_inputs import deciding_entries, path_of


@dataclass(frozen=True)
class SetupNote:
    # A setup may also write files that git tracks or would track. An archive cannot hold those.
    is_complete: bool
    read: list[str] | None  # the commit's files and folders that it read; None if unknown
    inputs: str  # a digest of all that it depended on

    @classmethod
    def parse(cls, text: bytes) -> "SetupNote":
        return cls(**json.loads(text))

    def encode(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def holds_for(self, tree: list[str], command: str) -> bool:
        """Whether the setup would find in this tree all that it found when it ran."""
        return digest_inputs(tree, command, self.read) == self.inputs


def digest_inputs(tree: list[str], command: str, read: list[str] | None) -> str:
    """`tree` is a listing by `git ls-tree`. Of a folder that was read, the names in it count."""
    inputs = tree
    if read is not None:
        paths = set(read)
        files = [entry for entry in tree if path_of(entry) in paths]
        names = [path for path in _with_folders(tree) if (posixpath.dirname(path) or ".") in paths]
        inputs = [*deciding_entries(tree, command), *files, *names]
    return hashlib.sha256("\0".join(inputs).encode()).hexdigest()


def _with_folders(tree: list[str]) -> list[str]:
    paths: set[str] = set()
    for path in map(path_of, tree):
        while path and path not in paths:
            paths.add(path)
            path = posixpath.dirname(path)
    return sorted(paths)
