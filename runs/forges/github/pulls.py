"""Turns GitHub's JSON for a pull request and its discussion into neutral values, and back."""

from datetime import datetime

from runs.forges.base import InlineComment, NewReview, PostedComment, PostedReview, Pull
from runs.forges.github.client import Json


def pull_from(pull: Json) -> Pull:
    return Pull(
        id=pull["node_id"],
        number=pull["number"],
        url=pull["html_url"],
        title=pull["title"],
        body=pull["body"] or "",
        author=(pull["user"] or {}).get("login", ""),
        head_ref=pull["head"]["ref"],
        head_sha=pull["head"]["sha"],
        base_ref=pull["base"]["ref"],
        is_open=pull["state"] == "open",
        is_merged=bool(pull["merged_at"]),
        is_draft=bool(pull.get("draft")),
        is_fork=is_from_fork(pull),
    )


def is_from_fork(pull: Json) -> bool:
    head, base = pull["head"]["repo"], pull["base"]["repo"]
    return not head or head["full_name"].lower() != base["full_name"].lower()


def comment_from(comment: Json) -> PostedComment:
    created_at = datetime.fromisoformat(comment["created_at"])
    return PostedComment(comment["id"], comment["body"] or "", created_at)


def review_from(review: Json) -> PostedReview:
    is_comment = review["state"] == "COMMENTED"
    return PostedReview(review["id"], review["html_url"], review["body"] or "", is_comment)


def review_request(review: NewReview) -> Json:
    return {
        "commit_id": review.sha,
        "event": "COMMENT" if review.is_comment else "REQUEST_CHANGES",
        "body": review.body,
        "comments": list(map(_inline, review.comments)),
    }


def _inline(comment: InlineComment) -> Json:
    place: Json = {"path": comment.path, "line": comment.line, "side": comment.side}
    if comment.start_line:
        place |= {"start_line": comment.start_line, "start_side": comment.side}
    return place | {"body": comment.body}
