"""Posts the review, once. It can comment or request changes, and never approves."""

from runs.failures import Failure
from runs.forges.github import pulls
from runs.forges.github.client import Client, Json, Refused
from runs.forges.writes import marker, withhold_secrets, write_once
from runs.models import Review
from runs.models.review import Finding
from runs.modes.review import wording
from runs.trace.events import note


def post(review: Review) -> Json:
    run = review.run
    path = f"/repos/{run.progress.repository}/pulls/{run.settings.pull_number}/reviews"
    mark = marker(run, "review")

    def find() -> Json | None:
        found = next((one for one in Client(run).pages(path) if mark in (one["body"] or "")), None)
        if found:
            _correct_body(review, found, f"{path}/{found['id']}")
        return found

    def write() -> Json:
        # A throttle may have come between a refusal and the look for what GitHub kept of it.
        if found := find():
            return found
        request = _request(review, is_own_pull=_check_pull(review))
        try:
            return Client(run).write("POST", path, request)
        except Refused as refusal:
            if refusal.http_status != 422 or not request["comments"]:
                raise
            # GitHub refuses a whole review for one line, does not say which, and may keep its body.
            note(run, f"GitHub refused the inline comments ({refusal.reason}).")
            _move_to_summary(review)
            return write()

    return write_once(run, "review", find=find, write=write)


def _check_pull(review: Review) -> bool:
    """Return whether the token's own account opened it."""
    run = review.run
    pull = pulls.require_open_pull(run)
    pinned = run.progress.start_sha, run.progress.base_branch
    if (pull["head"]["sha"], pull["base"]["ref"]) != pinned:
        message = "The pull request changed during the review, so nothing was posted. Review again."
        raise Failure("head_moved", message)
    return bool(
        (pull["user"] or {}).get("login", "").lower() == run.progress.identity.login.lower()
    )


def _request(review: Review, *, is_own_pull: bool) -> Json:
    run = review.run
    is_comment = is_own_pull or run.settings.review_outcome != "request_changes"
    comments = [_comment(one) for one in review.verdict.findings if one.placement == "inline"]
    withhold_secrets(run, "The review", str(comments))
    return {
        "commit_id": run.progress.start_sha,
        "event": "COMMENT" if is_comment else "REQUEST_CHANGES",
        "body": _body(review, is_comment=is_comment),
        "comments": comments,
    }


def _comment(finding: Finding) -> Json:
    place: Json = {"path": finding.path, "line": finding.line, "side": finding.side}
    if finding.start_line:
        place |= {"start_line": finding.start_line, "start_side": finding.side}
    return place | {"body": wording.comment(finding)}


def _body(review: Review, *, is_comment: bool) -> str:
    run = review.run
    wants_changes = run.settings.review_outcome == "request_changes"
    summary = wording.summary(review, explain_own_pull=wants_changes and is_comment)
    withhold_secrets(run, "The review", summary)
    return f"{summary}\n\n{marker(run, 'review')}"


def _correct_body(review: Review, posted: Json, path: str) -> None:
    """A body that GitHub kept from a refused review lacks the findings that moved into it since."""
    body = _body(review, is_comment=posted["state"] == "COMMENTED")
    if body != posted["body"]:
        review.run.checkpoint()
        Client(review.run).write("PUT", path, {"body": body})


def _move_to_summary(review: Review) -> None:
    for finding in review.verdict.findings:
        if finding.placement == "inline":
            finding.placement = "summary"
    review.save(update_fields=["verdict"])
