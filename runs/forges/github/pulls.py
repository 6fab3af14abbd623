from collections.abc import Iterator

from django.utils import timezone

from runs.failures import Failure
from runs.forges.github.client import Client, Json, Refused
from runs.forges.writes import marker, withhold_secrets, write_once
from runs.models import Run
from runs.trace.events import note

_LONGEST_BODY = 65_000
_NO_DRAFTS = "This repository cannot have drafts, so the pull request is ready for review."
_SET_DRAFT = "mutation($id: ID!) { %s(input: {pullRequestId: $id}) { clientMutationId } }"


def require_pull(run: Run, number: int | None) -> Json:
    repository = run.progress.repository
    pull = Client(run).find(f"/repos/{repository}/pulls/{number}")
    if pull is None:
        raise Failure("pr_not_found", f"pullNumber: {repository} has no pull request #{number}.")
    return pull


def require_open_pull(run: Run) -> Json:
    number = run.settings.pull_number
    pull = require_pull(run, number)
    if pull["state"] != "open":
        raise Failure("pr_closed", f"#{number} is {'merged' if pull['merged'] else 'closed'}.")
    return pull


def open_pulls(run: Run) -> Iterator[Json]:
    return Client(run).pages(f"/repos/{run.progress.repository}/pulls", state="open")


def pulls_from(run: Run, branch: str, state: str) -> list[Json]:
    """The pull requests whose head is this repository's own branch."""
    repository = run.progress.repository
    head = f"{repository.partition('/')[0]}:{branch}"
    pulls = Client(run).pages(f"/repos/{repository}/pulls", head=head, state=state)
    return [pull for pull in pulls if not is_from_fork(pull)]


def is_from_fork(pull: Json) -> bool:
    head, base = pull["head"]["repo"], pull["base"]["repo"]
    return not head or head["full_name"].lower() != base["full_name"].lower()


def refuse_fork(pull: Json) -> None:
    if is_from_fork(pull):
        message = f"#{pull['number']} comes from a fork, whose branch Pullsmith cannot push to."
        raise Failure("fork_pr", message)


def deliver(run: Run, pull: Json) -> None:
    run.delivery.pr_url, run.delivery.pull_number = pull["html_url"], pull["number"]
    run.delivery.branch = pull["head"]["ref"]


def edit_pull(run: Run, pull: Json, changes: dict[str, str]) -> None:
    """Setting a value twice does no harm, so this needs no marker."""
    if changes and "edit" not in run.progress.writes:
        withhold_secrets(run, "The pull request's text", *changes.values())
        run.checkpoint()
        path = f"/repos/{run.progress.repository}/pulls/{pull['number']}"
        Client(run).write("PATCH", path, changes)
        run.progress.writes["edit"] = timezone.now()


def set_draft(run: Run, pull: Json, *, is_draft: bool) -> None:
    if pull["draft"] == is_draft:
        return
    run.checkpoint()
    mutation = "convertPullRequestToDraft" if is_draft else "markPullRequestReadyForReview"
    try:
        Client(run).graphql(_SET_DRAFT % mutation, id=pull["node_id"])
    except Refused as refusal:
        if not _has_no_drafts(refusal):
            raise
        note(run, _NO_DRAFTS)


def comment_once(run: Run, number: int, name: str, text: str) -> Json:
    """`name` tells this comment from the run's others."""
    withhold_secrets(run, "The comment", text)
    path, mark = f"/repos/{run.progress.repository}/issues/{number}/comments", marker(run, name)
    return write_once(
        run,
        name,
        find=lambda: next((one for one in Client(run).pages(path) if mark in one["body"]), None),
        write=lambda: Client(run).write("POST", path, {"body": f"{text}\n\n{mark}"}),
    )


def open_pull(run: Run, *, title: str, body: str, draft: bool) -> Json:
    withhold_secrets(run, "The pull request's text", title, body)
    progress, mark = run.progress, marker(run, "pull")
    fields = {
        "head": progress.branch,
        "base": progress.base_branch,
        "title": title,
        "body": f"{body[:_LONGEST_BODY]}\n\n{mark}",
    }

    def find() -> Json | None:
        pulls = pulls_from(run, progress.branch, "all")
        return next((p for p in pulls if p["state"] == "open" or mark in (p["body"] or "")), None)

    def create(*, as_draft: bool) -> Json:
        try:
            path = f"/repos/{progress.repository}/pulls"
            return Client(run).write("POST", path, fields | {"draft": as_draft})
        except Refused as refusal:
            if as_draft and _has_no_drafts(refusal):
                note(run, _NO_DRAFTS)
                return create(as_draft=False)
            if "already exists" in refusal.reason and (found := find()):
                return found
            if refusal.http_status in (403, 404):
                raise _not_allowed(run, refusal) from None
            raise

    return write_once(run, "pull", find=find, write=lambda: create(as_draft=draft))


def _has_no_drafts(refusal: Refused) -> bool:
    """Some plans have none."""
    return refusal.http_status == 422 and "draft" in refusal.reason.lower().split()


def _not_allowed(run: Run, refusal: Refused) -> Failure:
    return Failure(
        "github_forbidden",
        f"The token cannot open pull requests ({refusal.reason}). Grant it write access to Pull "
        f"requests. The work is on the branch {run.progress.branch}.",
    )
