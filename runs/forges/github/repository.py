"""What a run needs to know about a repository before it spends anything."""

from typing import NamedTuple
from urllib.parse import quote, urlsplit

from runs.failures import Failure
from runs.forges.github.client import Client, Json, Refused, web_url
from runs.models import Run
from runs.models.records import Identity


class Repository(NamedTuple):
    full_name: str
    default_branch: str
    is_archived: bool
    may_push: bool  # the account, whose token may be narrower
    has_pulls: bool


def pin_repository(run: Run) -> Repository:
    """Look the repository up, and note its present name and default branch for later steps."""
    name, github = run.settings.repository, Client(run)
    found = github.find(f"/repos/{name}")
    if found is None:
        raise Failure(
            "repository_not_found",
            f"{name} does not exist, or the token cannot see it. Check the name, and grant the "
            "token access to the repository.",
        )
    run.progress.repository, run.progress.default_branch = (
        found["full_name"],
        found["default_branch"],
    )
    may_push = github.access.may_push(found)
    has_pulls = found.get("has_pull_requests", True)
    return Repository(
        found["full_name"], found["default_branch"], found["archived"], may_push, has_pulls
    )


def require_writable(run: Run, repository: Repository) -> None:
    require_pulls_writable(run, repository)
    if not repository.may_push:
        raise _may_not_push(repository)
    try:
        Client(run).ask_git(repository.full_name, "git-receive-pack")
    except Refused as refusal:
        raise _may_not_push(repository, f" GitHub said: {refusal.reason}") from None


def require_pulls_writable(run: Run, repository: Repository) -> None:
    name = repository.full_name
    if repository.is_archived:
        raise Failure("repository_archived", f"{name} is archived, so read-only.")
    if not repository.has_pulls:
        raise Failure("pulls_disabled", f"{name} has pull requests turned off in its settings.")
    if not Client(run).access.may_write_pulls(name):
        raise Failure(
            "github_forbidden",
            f"The token cannot write pull requests in {name}. Grant it write access to Pull "
            "requests.",
        )


def find_branch(run: Run, name: str) -> Json | None:
    found = Client(run).find(f"/repos/{run.progress.repository}/branches/{quote(name, safe='')}")
    # GitHub answers for a renamed branch under its old name too.
    return found if found and found["name"] == name else None


def require_branch(run: Run, name: str, setting: str) -> Json:
    if found := find_branch(run, name):
        return found
    repository, default = run.progress.repository, run.progress.default_branch
    if name == default or not find_branch(run, default):
        raise Failure(
            "repository_empty", f"{repository} has no commits. Push a first commit, then run again."
        )
    raise Failure(
        "branch_not_found",
        f"{setting}: {repository} has no branch {name}. Its default branch is {default}.",
    )


def read_identity(run: Run) -> Identity:
    user = Client(run).account()
    # This address links a commit to the account, and is never refused as private.
    email = f"{user['id']}+{user['login']}@users.noreply.{urlsplit(web_url()).hostname}"
    return Identity(login=user["login"], name=user.get("name") or user["login"], email=email)


def _may_not_push(repository: Repository, detail: str = "") -> Failure:
    return Failure(
        "github_forbidden",
        f"The token cannot push to {repository.full_name}. Grant it write access to Contents "
        f"and Pull requests.{detail}",
    )
