"""The way in to a repository and its pull requests."""

from datetime import UTC, datetime
from types import SimpleNamespace
from typing import NamedTuple

from pullsmith_demo.github.git import GitError
from pullsmith_demo.github.graphql.execution import (
    TYPE_NAMES,
    Failure,
    connection,
    exposes,
    resolves,
)
from pullsmith_demo.github.pulls import Pull


class Commit(NamedTuple):
    repo: object
    sha: str


class Ref(NamedTuple):
    repo: object
    name: str


TYPE_NAMES.update({Pull: "PullRequest", Commit: "Commit"})

exposes("Commit", oid="sha")
exposes("Ref", name="name")
exposes("Repository", name="name", nameWithOwner="full_name", isArchived="archived", url="html_url")
exposes(
    "PullRequest",
    id="node_id",
    number="number",
    title="title",
    url="html_url",
    isDraft="draft",
    merged="merged",
    isCrossRepository="fork",
    headRefName="head",
    headRefOid="head_sha",
    baseRefName="base",
    baseRefOid="base_sha",
    repository="repo",
    baseRepository="repo",
    mergeable="mergeable",
    body="body",
    createdAt="created_at",
    lastEditedAt="edited_at",
)


@resolves("Query", "viewer")
def signed_in_user(root, viewer):
    return {"login": viewer.login}


@resolves("Query", "rateLimit")
def rate_limit(root, viewer, **options):
    quota = viewer.github.quota(viewer.login, "graphql")
    reset = datetime.fromtimestamp(quota.reset, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    counts = {"limit": quota.limit, "remaining": quota.remaining, "used": quota.used}
    return counts | {"cost": viewer.cost, "resetAt": reset}


@resolves("Query", "repository")
def repository(root, viewer, owner, name, **options):
    if repo := viewer.github.find_repo(owner, name, viewer.token):
        return repo
    raise Failure("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")


@resolves("Query", "node")
def node(root, viewer, **arguments):
    return find_node(viewer, arguments["id"])


@resolves("Repository", "pullRequest")
def pull_request(repo, viewer, number):
    if pull := repo.find_pull(number):
        return pull
    raise Failure("NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")


@resolves("Repository", "pullRequests")
def pull_requests(repo, viewer, **page):
    return connection(repo.pulls, **page)


@resolves("PullRequest", "state")
def state(pull, viewer):
    return "MERGED" if pull.merged else pull.state.upper()


@resolves("PullRequest", "author")
def author(pull, viewer):
    return actor(pull.author)


@resolves("PullRequest", "editor")
def editor(pull, viewer):
    return actor(pull.editor)


@resolves("PullRequest", "headRepository")
def head_repository(pull, viewer):
    name = f"{pull.head_owner}/{pull.repo.name}"
    return SimpleNamespace(full_name=name, name=pull.repo.name) if pull.fork else pull.repo


@resolves("PullRequest", "baseRef")
def base_ref(pull, viewer):
    return Ref(pull.repo, pull.base)


@resolves("PullRequest", "headRef")
def head_ref(pull, viewer):
    return Ref(pull.repo, pull.head) if pull.repo.head(pull.head) else None


@resolves("Repository", "ref")
def ref(repo, viewer, **arguments):
    name = arguments["qualifiedName"].removeprefix("refs/heads/")
    return Ref(repo, name) if repo.head(name) else None


@resolves("Ref", "target")
def target(ref, viewer):
    """Unlike a pull request's head, a branch never lags."""
    return Commit(ref.repo, ref.repo.head(ref.name))


@resolves("PullRequest", "commits")
def commits(pull, viewer, **page):
    return connection([{"commit": Commit(pull.repo, sha)} for sha in pull.commits()[::-1]], **page)


@resolves("Repository", "object")
def git_object(repo, viewer, oid=None, expression=None):
    if any(pull.head_sha == oid for pull in repo.pulls):  # spares a process
        return Commit(repo, oid)
    try:
        return Commit(repo, repo.bare.resolve(oid or expression))
    except GitError:
        return None


def actor(login):
    """Here a bot's login lacks the "[bot]" that it has in REST."""
    if login is None:
        return None
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "login": login.removesuffix("[bot]")}


def find_node(viewer, node_id, kind=object):
    repos = [
        repo for repo in list(viewer.github.repos.values()) if repo.allows(viewer.token, "read")
    ]
    for pull in (pull for repo in repos for pull in repo.pulls):
        for node in [pull, *pull.threads, *pull.comments, *pull.reviews]:
            if node.node_id == node_id and isinstance(node, kind):
                return node
    raise Failure("NOT_FOUND", f"Could not resolve to a node with the global id of '{node_id}'.")
