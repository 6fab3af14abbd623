"""Makes one commit from the agent's patch."""

from functools import partial

from runs.forges.writes import withhold_secrets
from runs.git.fetch import require_commit
from runs.git.mirror import GitFailed, Mirror
from runs.keys import signing_key
from runs.models import Run, Work
from runs.storage.work import open_patch

_SUBMODULE = b"160000"


def make_commit(run: Run, work: Work, message: str, *, parent: str = "") -> str:
    """Return the raw commit object. Stored, it lets any host push the very same commit."""
    mirror, identity = Mirror(run), run.progress.identity
    tree, parent = build_tree(run, mirror, work), parent or work.base_sha
    contents, is_published = _new_content(mirror, parent, tree), partial(_holds, mirror, parent)
    withhold_secrets(run, "The change", message, *contents, is_published=is_published)
    people = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", identity.name), ("EMAIL", identity.email))
    }
    command = ["commit-tree", tree, "-p", parent]
    with mirror.scratch() as folder:
        if key := signing_key(run):
            (folder / "key").touch(0o600)
            (folder / "key").write_text(key)
            command = ["-c", "gpg.format=ssh", *command, f"--gpg-sign={folder / 'key'}"]
        sha = mirror.git(*command, stdin=f"{message.strip()}\n".encode(), variables=people)
    return mirror.git("cat-file", "commit", sha.decode().strip()).decode()


def restore_commit(run: Run, mirror: Mirror, work: Work) -> str:
    """Put the stored commit into this host's mirror, and return its sha."""
    commit = run.progress.commit
    if not mirror.succeeds("cat-file", "-e", commit.split()[1]):
        require_commit(run, mirror, commit.split()[3])  # its parent
        build_tree(run, mirror, work)
    stored = mirror.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=commit.encode())
    return stored.decode().strip()


def build_tree(run: Run, mirror: Mirror, work: Work) -> str:
    """The patch is applied to an index alone. No file of it ever reaches the host's disk."""
    with mirror.scratch() as folder, open_patch(work) as patch:
        index = {"GIT_INDEX_FILE": str(folder / "index")}
        try:
            mirror.git("read-tree", work.base_sha, variables=index)
        except GitFailed:
            require_commit(run, mirror, work.base_sha)
            mirror.git("read-tree", work.base_sha, variables=index)
        if changes := patch.read():  # git refuses an empty patch
            mirror.git("apply", "--cached", "--whitespace=nowarn", stdin=changes, variables=index)
        return mirror.git("write-tree", variables=index).decode().strip()


def _holds(mirror: Mirror, commit: str, text: str) -> bool:
    """Whether its files have every line of the text, which must not go into an argument."""
    try:
        for line in filter(None, text.splitlines()):
            mirror.git("grep", "--quiet", "--fixed-strings", "-f", "-", commit, stdin=line.encode())
    except GitFailed:
        return False
    return True


def _new_content(mirror: Mirror, base: str, tree: str) -> list[bytes]:
    """The changed files' names and whole contents, which a binary patch would not show."""
    raw = mirror.git("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=d", base, tree)
    entries = [entry.split() for entry in raw.split(b"\0")[:-1:2]]
    blobs = b"".join(entry[3] + b"\n" for entry in entries if entry[1] != _SUBMODULE)
    return [raw, mirror.git("cat-file", "--batch", stdin=blobs)]
