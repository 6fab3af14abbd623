"""Pushes the run's stored commit as a compare-and-swap, and finds out whether it arrived."""

import re
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from runs.failures import Failure, Outage, Pending
from runs.git import remote
from runs.git.commits import restore_commit
from runs.git.fetch import fetch
from runs.git.mirror import Mirror
from runs.models import Run
from runs.trace.events import note

_INTENT = "push"
_SETTLING = timedelta(seconds=5)  # for a push that was cut off after GitHub had all of it

_WORKFLOWS = re.compile(r"refusing to allow an? .+ to create or update .*workflow")
# GitHub's own trouble, which git reports in the same way as a rule's verdict.
_PASSING = re.compile(
    r"\(failure\)|Internal Server Error|fatal error in commit_refs|due to timeout"
)


def push(run: Run, *, expected: str | None) -> None:
    """Move the run's branch from `expected`, or from nothing, to its commit."""
    refuse_default_branch(run)
    mirror, ref = Mirror(run), f"refs/heads/{run.progress.branch}"
    sha, command = restore_commit(run, mirror, run.work), _command(run, mirror)
    # The commit's parent is `expected`, so this "force" can never rewrite anything.
    swap = f"--force-with-lease={ref}:{expected or ''}"
    run.progress.writes[_INTENT] = timezone.now()
    run.checkpoint()
    result = command.result(["push", "--porcelain", "--progress", swap, mirror.url, f"{sha}:{ref}"])
    try:
        if not result.succeeded:
            _require_arrival(run, mirror, sha, expected, result)
    except Failure:
        command.forget()
        raise
    command.forget()
    _record_arrival(run, sha)


def is_under_way(run: Run) -> bool:
    return _command(run, Mirror(run)).is_begun


def close(run: Run) -> bool:
    """For a run that is ending: cut its push off. Returns whether that is over and reported."""
    writes = run.progress.writes
    if _INTENT not in writes:
        return True
    with suppress(Pending, Failure, OSError):
        mirror = Mirror(run)
        if _command(run, mirror).kill():
            writes[_INTENT] = timezone.now()
        if (head := remote_head(run)) and _is_our_commit(run, mirror, head):
            _record_arrival(run, head)
            return True
    if timezone.now() < writes[_INTENT] + _SETTLING:
        return False
    del writes[_INTENT]
    note(run, f"GitHub did not confirm the push, so check whether {run.progress.branch} has it.")
    return True


def refuse_default_branch(run: Run) -> None:
    if run.progress.branch == run.progress.default_branch:
        raise Failure(
            "default_branch",
            f"{run.progress.branch} is the default branch, which is never written. Use Create PR.",
        )


def remote_head(run: Run) -> str | None:
    mirror, ref = Mirror(run), f"refs/heads/{run.progress.branch}"
    listing = remote.read(run, mirror, "ls-remote", "--heads", mirror.url, ref)
    heads = {name: sha for sha, name in (line.split("\t") for line in listing.split("\n") if line)}
    return heads.get(ref)


def require_unmoved(run: Run) -> None:
    head = remote_head(run)
    if head != run.progress.start_sha:
        raise _moved(run.progress.branch, was_deleted=head is None)


def _command(run: Run, mirror: Mirror) -> remote.Command:
    return remote.Command(run, mirror, run.progress.commit)


def _require_arrival(
    run: Run, mirror: Mirror, sha: str, expected: str | None, result: remote.Result
) -> None:
    """Git also reports a push as rejected when only the reply was lost."""
    head = remote_head(run)
    if head is not None and head != expected and _contains(run, mirror, head, sha):
        return
    del run.progress.writes[_INTENT]
    if head == expected:
        raise _rejection(mirror, run.progress.branch, result)
    raise _moved(run.progress.branch, was_deleted=head is None)


def _record_arrival(run: Run, sha: str) -> None:
    del run.progress.writes[_INTENT]
    run.progress.pushed_sha, run.delivery.branch = sha, run.progress.branch
    note(run, f"Pushed {sha[:7]} to {run.progress.branch}.")


def _is_our_commit(run: Run, mirror: Mirror, sha: str) -> bool:
    ours = mirror.git("hash-object", "-t", "commit", "--stdin", stdin=run.progress.commit.encode())
    return ours.decode().strip() == sha


def _contains(run: Run, mirror: Mirror, head: str, sha: str) -> bool:
    if head != sha:
        fetch(run, mirror, head)
    return mirror.succeeds("merge-base", "--is-ancestor", sha, head)


def _moved(branch: str, *, was_deleted: bool) -> Failure:
    if was_deleted:
        message = f"{branch} was deleted during the run, so nothing was pushed."
        return Failure("branch_deleted", message)
    message = f"Someone pushed to {branch} during the run, so nothing was pushed."
    return Failure("branch_moved", message)


def _rejection(mirror: Mirror, branch: str, result: remote.Result) -> Failure:
    if "[remote rejected]" not in result.output:
        return remote.transport_failure(mirror, result.said, "git-receive-pack")
    lines = f"{result.said}\n{result.output}".split("\n")
    told = (line.removeprefix("remote:") for line in lines if line.startswith(("remote:", "!")))
    reasons = " ".join(line.rpartition("\t")[2].strip() for line in told)
    if _WORKFLOWS.search(reasons):
        return _lacks_workflows_permission(reasons)
    if _PASSING.search(reasons):
        return Outage("github_unavailable", f"GitHub could not take the push: {reasons}.")
    return Failure("push_rejected", f"GitHub rejected the push to {branch}: {reasons}")


def _lacks_workflows_permission(reasons: str) -> Failure:
    return Failure(
        "workflows_permission",
        "The change touches .github/workflows, which takes a permission of its own. Give a classic "
        "token the workflow scope, or a fine-grained token or an App write access to Workflows. "
        f"Then continue the run. GitHub said: {reasons}",
    )
