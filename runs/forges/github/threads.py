"""Review threads: whose words may reach the model, and replying to and resolving them."""

import re
from collections.abc import Callable

from runs.forges.github.client import Client, Json
from runs.forges.github.pull_state import Comment, Thread
from runs.models import Run

MayWrite = Callable[[str], bool]

_TRUSTED = ("OWNER", "MEMBER", "COLLABORATOR")

# By its marker, not its author: with a personal token, the reviewer may be "us" as well.
_OUR_REPLY = re.compile(r"<!-- pullsmith:[\w-]+:reply-[^>]+ -->\s*\Z")

_REPLY = """
mutation ($thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) {
    comment { state }
  }
}"""
_RESOLVE = """
mutation ($thread: ID!) {
  resolveReviewThread(input: {threadId: $thread}) { thread { isResolved } }
}"""


def open_threads(nodes: list[Json], may_write: MayWrite) -> tuple[Thread, ...]:
    unresolved = (node for node in nodes if not node["isResolved"] and not _is_draft(node))
    return tuple(_thread(node, may_write) for node in unresolved)


def is_by_insider(node: Json, may_write: MayWrite) -> bool:
    if node["author"] is None:
        return False
    is_known = is_by_bot(node) or node["authorAssociation"] in _TRUSTED
    return is_known or may_write(node["author"]["login"])


def is_by_bot(node: Json) -> bool:
    return bool(node["author"] and node["author"]["__typename"] == "Bot")


def without_marker(body: str) -> str:
    return _OUR_REPLY.sub("", body).strip()


def reply(run: Run, thread_id: str, body: str) -> bool:
    """Return whether others can see it. It stays hidden if the account has a review in draft."""
    data = Client(run).graphql(_REPLY, thread=thread_id, body=body)
    return bool(data["addPullRequestReviewThreadReply"]["comment"]["state"] == "SUBMITTED")


def resolve(run: Run, thread_id: str) -> bool:
    data = Client(run).graphql(_RESOLVE, thread=thread_id)
    return bool(data["resolveReviewThread"]["thread"]["isResolved"])


def _is_draft(node: Json) -> bool:
    nodes = node["comments"]["nodes"]
    is_whole = nodes and len(nodes) == node["comments"]["totalCount"]
    return bool(is_whole) and all(one and one["state"] == "PENDING" for one in nodes)


def _thread(node: Json, may_write: MayWrite) -> Thread:
    nodes = [one for one in node["comments"]["nodes"] if one]
    comments = (_comment(one, may_write) for one in nodes)
    return Thread(
        id=node["id"],
        path=node["path"],
        line=node["line"],
        url=nodes[0]["url"] if nodes else "",
        is_outdated=node["isOutdated"],
        is_whole=len(nodes) == node["comments"]["totalCount"],
        comments=tuple(one for one in comments if one.is_published or one.is_our_reply),
    )


def _comment(node: Json, may_write: MayWrite) -> Comment:
    is_marked = bool(_OUR_REPLY.search(node["body"]))
    is_trusted = (node["viewerDidAuthor"] and is_marked) or is_by_insider(node, may_write)
    return Comment(
        author=node["author"]["login"] if node["author"] else "ghost",
        body=node["body"],
        is_bot=is_by_bot(node),
        is_trusted=is_trusted,
        is_our_reply=is_marked and is_trusted,
        is_published=node["state"] == "SUBMITTED",
    )
