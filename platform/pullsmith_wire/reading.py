"""What both sides must agree on about a reviewer's reading tools."""

import posixpath
import re

from pullsmith_wire.protocol import CHECKOUT

# Ends a result that is only a page of the whole. The platform tells by it what was read in full.
MORE = "[There is more. Continue with offset {offset}.]"
_MORE = re.compile(re.escape(MORE).replace(re.escape("{offset}"), r"(\d{1,9})"))


def repository_path(path: str) -> str | None:
    """The path from the repository's root, "" for the root itself, or None if it leads outside."""
    full = posixpath.normpath(posixpath.join(CHECKOUT, path))
    is_inside = f"{full}/".startswith(f"{CHECKOUT}/") and not path.startswith("~/")
    return full[len(CHECKOUT) + 1 :] if is_inside and "\0" not in path else None


def next_offset(result: str) -> int | None:
    """Where the following page starts, or None if this is the last."""
    more = _MORE.fullmatch(result.rpartition("\n")[2])
    return int(more[1]) if more else None
