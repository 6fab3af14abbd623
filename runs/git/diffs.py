"""A pull request's diff, made locally. GitHub's own stops at 300 files."""

import re
from collections.abc import Iterator
from typing import IO

from runs.git.mirror import Mirror
from runs.models.review import ChangedFile, Hunk

# As GitHub makes it, so that a line that is in our diff is in its diff too.
_AS_GITHUB = ("diff-tree", "-r", "--find-renames=50%", "--unified=3", "--no-ext-diff")
_HUNK = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,(\d+))? @@")
_LARGEST_DIFF = 500_000  # of one file; GitHub takes no comments on a larger one


def read_changes(mirror: Mirror, base: str, head: str) -> Iterator[tuple[ChangedFile, str]]:
    """Each changed file with the text of its diff. Only one file's is in memory at a time."""
    listing = mirror.git(*_AS_GITHUB[:3], "--name-status", "-z", base, head)
    with mirror.scratch() as folder:
        mirror.git(*_AS_GITHUB, "--patch", f"--output={folder / 'diff'}", base, head)
        with (folder / "diff").open("rb") as diff:
            sections = _sections(diff)
            for file in _files(listing):
                section = next(sections)
                if file.status == "T":  # a file that became a link is a deletion and an addition
                    section += next(sections)
                file.skipped = _why_unreadable(section)
                file.hunks = [] if file.skipped else _hunks(section)
                yield file, "" if file.skipped else section.decode()


def _files(listing: bytes) -> Iterator[ChangedFile]:
    words = iter(listing.decode(errors="replace").split("\0")[:-1])
    for status in words:
        old_path = next(words)
        path = next(words) if status.startswith("R") else old_path
        yield ChangedFile(path=path, old_path=old_path, status=status[0])


def _sections(diff: IO[bytes]) -> Iterator[bytes]:
    section, at_line_start = bytearray(), True
    while piece := diff.readline(_LARGEST_DIFF):
        if section and at_line_start and piece.startswith(b"diff --git "):
            yield bytes(section)
            section.clear()
        if len(section) <= _LARGEST_DIFF:
            section += piece
        at_line_start = piece.endswith(b"\n")
    yield bytes(section)


def _why_unreadable(section: bytes) -> str:
    if len(section) > _LARGEST_DIFF:
        return "too large"
    if b"\0" in section or re.search(rb"^Binary files ", section, re.MULTILINE):
        return "binary"
    try:
        section.decode()
    except UnicodeDecodeError:
        return "not UTF-8"
    return ""


def _hunks(section: bytes) -> list[Hunk]:
    hunks: list[Hunk] = []
    old_line = None
    for line in section.split(b"\n"):
        if header := _HUNK.match(line):
            old_line, first, count = int(header[1]), int(header[2]), int(header[3] or 1)
            hunks.append(Hunk(first_line=first, last_line=first + count - 1))
        elif line.startswith(b"diff --git "):
            old_line = None
        elif old_line is not None and line.startswith((b"-", b" ")):
            if line.startswith(b"-"):
                hunks[-1].deleted_lines.append(old_line)
            old_line += 1
    return hunks
