"""Reads a pull request whole, or fails. A part is never passed off as all of it."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from runs.failures import Failure, Setback
from runs.github import checks, threads
from runs.github.client import Client, Json, Refused
from runs.github.pull_state import PullState, Remark
from runs.models import Run

_QUERY = (Path(__file__).with_name("queries") / "pull.graphql").read_text()
_PARTS = ("withRest", "withReviews", "withThreads", "withChecks")
_MOST_PAGES = 10
_DEFAULT_HOURLY_POINTS = 5000


class Look(NamedTuple):
    pull: PullState
    cost: int
    hourly_points: int


def read_pull(
    run: Run, sha: str, *, required_before: Collection[str], since: datetime | None
) -> Look:
    """Reviews from before `since` may be left out."""
    reader = _Reader(run, sha)
    first = reader.page(**dict.fromkeys(_PARTS, True))
    pull, commit = first["pullRequest"], first["object"]
    if commit is None:
        raise checks.incomplete(f"GitHub does not know the commit {sha[:7]} yet")
    check_nodes = reader.all_checks(commit["statusCheckRollup"])
    review_nodes = reader.reviews_since(pull["reviews"], since)
    # Threads are never older than the rest, or a review would be seen without its findings.
    latest = pull if reader.pages == 1 else reader.page(withThreads=True)["pullRequest"]
    thread_nodes, has_unread_threads = reader.all_threads(latest["reviewThreads"])
    head, base = pull["headRepository"], pull["baseRepository"]
    state = PullState(
        is_open=pull["state"] == "OPEN",
        is_fork=not (head and base and head["nameWithOwner"] == base["nameWithOwner"]),
        has_conflict=pull["mergeable"] == "CONFLICTING",
        head_sha=pull["headRefOid"],
        head_ref=pull["headRefName"],
        base_ref=pull["baseRefName"],
        threads=threads.open_threads(thread_nodes),
        has_unread_threads=has_unread_threads,
        checks=checks.current_checks(check_nodes, pull["baseRef"], required_before),
        has_startup_failure=checks.has_startup_failure(check_nodes, commit["checkSuites"]),
        remarks=(*_reviews(review_nodes), *_comments(pull["comments"]["nodes"])),
    )
    return Look(state, reader.cost, reader.hourly_points)


class _Reader:
    def __init__(self, run: Run, sha: str) -> None:
        owner, name = run.progress.repository.split("/")
        self._github = Client(run)
        self._subject = {
            "owner": owner,
            "name": name,
            "number": run.delivery.pull_number,
            "sha": sha,
        }
        self.pages, self.cost, self.hourly_points = 0, 0, _DEFAULT_HOURLY_POINTS

    def page(self, **options: bool | str) -> Json:
        nothing = dict.fromkeys(_PARTS, False)
        self.pages += 1
        try:
            data = self._github.graphql(_QUERY, **self._subject, **(nothing | options))
        except Refused as refusal:
            if refusal.http_status == 422:  # what GraphQL says for its own passing trouble
                raise Setback("github_unavailable", refusal.message) from None
            raise checks.unreadable(refusal) from None
        if budget := data["rateLimit"]:  # a server may have no limits
            self.cost, self.hourly_points = self.cost + budget["cost"], budget["limit"]
        return dict(data["repository"])

    def reviews_since(self, page: Json, since: datetime | None) -> list[Json]:
        """Each reply to a thread is a review too, so a round can bury the one that matters."""
        nodes = list(page["nodes"])
        for _ in range(_MOST_PAGES - 1):
            if not (since and page["pageInfo"]["hasPreviousPage"] and _all_after(nodes, since)):
                break
            earlier = self.page(withReviews=True, before=page["pageInfo"]["startCursor"])
            page = earlier["pullRequest"]["reviews"]
            nodes += page["nodes"]
        return nodes

    def all_threads(self, page: Json) -> tuple[list[Json], bool]:
        """Also returns whether there are more than we read."""
        nodes, total = list(page["nodes"]), page["totalCount"]
        for _ in range(_MOST_PAGES - 1):
            if not page["pageInfo"]["hasNextPage"]:
                break
            following = self.page(withThreads=True, after=page["pageInfo"]["endCursor"])
            page = following["pullRequest"]["reviewThreads"]
            nodes += page["nodes"]
        has_more = page["pageInfo"]["hasNextPage"]
        is_consistent = None not in nodes and page["totalCount"] == total
        if not is_consistent or (not has_more and len({node["id"] for node in nodes}) != total):
            raise Setback("threads_changed", "The review threads changed while they were read.")
        return nodes, has_more

    def all_checks(self, rollup: Json | None) -> list[Json]:
        if rollup is None:
            return []
        page = rollup["contexts"]
        nodes, expected = list(page["nodes"]), (rollup["state"], page["totalCount"])
        for _ in range(_MOST_PAGES - 1):
            if not page["pageInfo"]["hasNextPage"]:
                break
            commit = self.page(withChecks=True, after=page["pageInfo"]["endCursor"])["object"]
            rollup = commit and commit["statusCheckRollup"]
            if not rollup or (rollup["state"], rollup["contexts"]["totalCount"]) != expected:
                raise checks.incomplete("they changed while they were read")
            page = rollup["contexts"]
            nodes += page["nodes"]
        if page["pageInfo"]["hasNextPage"]:
            message = f"The commit has {expected[1]} checks, and Babysit reads {len(nodes)}."
            raise Failure("check_read_failed", message)
        if None in nodes or len(nodes) != expected[1]:
            raise checks.incomplete(f"{len(nodes)} of {expected[1]} could be read")
        return nodes


def _all_after(reviews: list[Json], moment: datetime) -> bool:
    times = (node["submittedAt"] for node in reviews if node and node["submittedAt"])
    return all(datetime.fromisoformat(at) >= moment for at in times)


def _reviews(nodes: list[Json]) -> list[Remark]:
    return [
        Remark(_login(node), datetime.fromisoformat(node["submittedAt"]), node["body"], sha)
        for node in _by_bots(nodes)
        if node["state"] not in ("PENDING", "DISMISSED")
        and (sha := (node["commit"] or {}).get("oid"))
        # GitHub wraps each reply to a thread in a review of its own.
        and (node["body"] or not any(one["replyTo"] for one in node["comments"]["nodes"]))
    ]


def _comments(nodes: list[Json]) -> list[Remark]:
    return [
        Remark(_login(node), datetime.fromisoformat(at), node["body"], None)
        for node in _by_bots(nodes)
        # Anyone with write access can edit a bot's comment.
        if (node["editor"] or node["author"])["login"] == node["author"]["login"]
        and (at := node["lastEditedAt"] or node["createdAt"])
    ]


def _by_bots(nodes: list[Json]) -> list[Json]:
    return [
        node for node in nodes if node and threads.is_by_bot(node) and not node["viewerDidAuthor"]
    ]


def _login(node: Json) -> str:
    return str(node["author"]["login"]).lower()
