"""Makes one commit from the agent's patch, and pushes it as a compare-and-swap."""

from runs.failures import Failure
from runs.github.fetch import fetch, require_commit, transport_failure
from runs.github.mirror import GitFailed, Mirror
from runs.github.writes import withhold_secrets
from runs.keys import signing_key
from runs.models import Run, Work
from runs.storage.work import open_patch

_SUBMODULE = b"160000"


def make_commit(run: Run, work: Work, message: str, *, parent: str = "") -> str:
    """Return the raw commit object. Stored, it lets any host push the very same commit."""
    mirror, identity = Mirror(run), run.progress.identity
    tree, parent = build_tree(run, mirror, work), parent or work.base_sha
    withhold_secrets(run, "The change", message, *_new_content(mirror, parent, tree))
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


def push_commit(run: Run, work: Work, *, expected: str | None) -> str:
    """Move the run's branch from `expected`, or from nothing, to its commit. Returns the sha."""
    progress, mirror = run.progress, Mirror(run)
    refuse_default_branch(run)
    sha = _restore_commit(run, mirror, work)
    ref = f"refs/heads/{progress.branch}"
    # The commit's parent is `expected`, so this "force" can never rewrite anything.
    swap = f"--force-with-lease={ref}:{expected or ''}"
    run.checkpoint()
    try:
        mirror.git("push", "--porcelain", swap, mirror.url, f"{sha}:{ref}", online=True)
    except GitFailed as failure:
        # git also reports a push as rejected when only the reply was lost.
        head = _remote_head(mirror, ref)
        if head == expected:
            raise _rejection(mirror, progress.branch, failure.said) from None
        if head is None or not _contains(run, mirror, head, sha):
            raise _moved(progress.branch, was_deleted=head is None) from None
    return sha


def refuse_default_branch(run: Run) -> None:
    if run.progress.branch == run.progress.default_branch:
        raise Failure(
            "default_branch",
            f"{run.progress.branch} is the default branch, which is never written. Use Create PR.",
        )


def remote_head(run: Run) -> str | None:
    return _remote_head(Mirror(run), f"refs/heads/{run.progress.branch}")


def require_unmoved(run: Run) -> None:
    head = remote_head(run)
    if head != run.progress.start_sha:
        raise _moved(run.progress.branch, was_deleted=head is None)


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


def _new_content(mirror: Mirror, base: str, tree: str) -> list[bytes]:
    """The changed files' names and whole contents, which a binary patch would not show."""
    raw = mirror.git("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=d", base, tree)
    entries = [entry.split() for entry in raw.split(b"\0")[:-1:2]]
    blobs = b"".join(entry[3] + b"\n" for entry in entries if entry[1] != _SUBMODULE)
    return [raw, mirror.git("cat-file", "--batch", stdin=blobs)]


def _restore_commit(run: Run, mirror: Mirror, work: Work) -> str:
    commit = run.progress.commit
    if not mirror.succeeds("cat-file", "-e", commit.split()[1]):
        require_commit(run, mirror, commit.split()[3])  # its parent
        build_tree(run, mirror, work)
    stored = mirror.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=commit.encode())
    return stored.decode().strip()


def _remote_head(mirror: Mirror, ref: str) -> str | None:
    try:
        listing = mirror.git("ls-remote", "--heads", mirror.url, ref, online=True).decode()
    except GitFailed as failure:
        raise transport_failure(mirror, failure.said) from None
    heads = {name: sha for sha, name in (line.split("\t") for line in listing.split("\n") if line)}
    return heads.get(ref)


def _contains(run: Run, mirror: Mirror, head: str, sha: str) -> bool:
    if head != sha:
        fetch(run, mirror, head)
    return mirror.succeeds("merge-base", "--is-ancestor", sha, head)


def _moved(branch: str, *, was_deleted: bool) -> Failure:
    kept = "Nothing was pushed. Download the patch, or continue the run."
    if was_deleted:
        return Failure("branch_deleted", f"{branch} was deleted during the run. {kept}")
    return Failure("branch_moved", f"Someone pushed to {branch} during the run. {kept}")


def _rejection(mirror: Mirror, branch: str, said: str) -> Failure:
    if "[remote rejected]" not in said:
        return transport_failure(mirror, said)
    lines = [line for line in said.split("\n") if line.startswith(("remote:", "!"))]
    reasons = " ".join(line.removeprefix("remote:").rpartition("\t")[2].strip() for line in lines)
    return Failure("push_rejected", f"GitHub rejected the push to {branch}: {reasons}")
