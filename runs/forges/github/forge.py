"""The forge protocol, on GitHub's REST and GraphQL APIs."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from urllib.parse import quote, urlsplit

from runs.failures import Failure
from runs.forges import base
from runs.forges.base import PostedComment, PostedReview, Pull, Push, Refused, Repository
from runs.forges.github import branch_rules, job_logs, pull_reader, pulls
from runs.forges.github.client import Client, web_url
from runs.forges.github.remote import GitHubRemote
from runs.forges.pull_state import Look, PullQuery
from runs.models.records import Identity

_SET_DRAFT = "mutation($id: ID!) { %s(input: {pullRequestId: $id}) { clientMutationId } }"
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


class GitHub:
    def __init__(self, client: Client, repository: str) -> None:
        self._client, self._name, self._path = client, repository, f"/repos/{repository}"

    def repository(self, name: str) -> Repository:
        """The name may be an earlier one, and the result has the present one."""
        found = self._client.find(f"/repos/{name}")
        if found is None:
            raise Failure(
                "repository_not_found",
                f"{name} does not exist, or the token cannot see it. Check the name, and grant the "
                "token access to the repository.",
            )
        may_push = self._client.access.may_push(found)
        has_pulls = found.get("has_pull_requests", True)
        return Repository(
            found["full_name"], found["default_branch"], found["archived"], may_push, has_pulls
        )

    def remote(self) -> GitHubRemote:
        return GitHubRemote(self._client, self._name)

    def identity(self) -> Identity:
        user = self._client.account()
        # This address links a commit to the account, and is never refused as private.
        email = f"{user['id']}+{user['login']}@users.noreply.{urlsplit(web_url()).hostname}"
        return Identity(login=user["login"], name=user.get("name") or user["login"], email=email)

    def may_write(self, login: str) -> bool:
        found = self._client.find(f"{self._path}/collaborators/{quote(login, safe='')}/permission")
        return (found or {}).get("permission") in ("admin", "write")

    def require_writable(self, repository: Repository) -> None:
        self.require_pulls_writable(repository)
        if not repository.may_push:
            raise _may_not_push(repository)
        try:
            self._client.ask_git(repository.full_name, "git-receive-pack")
        except Refused as refusal:
            raise _may_not_push(repository, f" GitHub said: {refusal.reason}") from None

    def require_pulls_writable(self, repository: Repository) -> None:
        name = repository.full_name
        if repository.is_archived:
            raise Failure("repository_archived", f"{name} is archived, so read-only.")
        if not repository.has_pulls:
            raise Failure("pulls_disabled", f"{name} has pull requests turned off in its settings.")
        if not self._client.access.may_write_pulls(name):
            raise Failure(
                "github_forbidden",
                f"The token cannot write pull requests in {name}. Grant it write access to Pull "
                "requests.",
            )

    def head_of(self, branch: str) -> str | None:
        found = self._client.find(f"{self._path}/branches/{quote(branch, safe='')}")
        # GitHub answers for a renamed branch under its old name too.
        return found["commit"]["sha"] if found and found["name"] == branch else None

    def branch_below(self, folder: str) -> str | None:
        refs = self._client.get(f"{self._path}/git/matching-refs/heads/{quote(folder)}")
        names = (found["ref"].removeprefix("refs/heads/") for found in refs)
        return next((name for name in names if name.startswith(f"{folder}/")), None)

    def require_creatable(self, push: Push) -> None:
        branch_rules.require_creatable(self._client, self._name, push)

    def require_updatable(self, push: Push) -> None:
        branch_rules.require_updatable(self._client, self._name, push)

    def pull(self, number: int | None) -> Pull | None:
        found = self._client.find(f"{self._path}/pulls/{number}")
        return pulls.pull_from(found) if found else None

    def open_pulls(self) -> Iterator[Pull]:
        return map(pulls.pull_from, self._client.pages(f"{self._path}/pulls", state="open"))

    def pulls_from(self, branch: str, state: str) -> list[Pull]:
        """The pull requests whose head is this repository's own branch."""
        head = f"{self._name.partition('/')[0]}:{branch}"
        found = self._client.pages(f"{self._path}/pulls", head=head, state=state)
        return [pull for pull in map(pulls.pull_from, found) if not pull.is_fork]

    def open_pull(self, *, head: str, base: str, title: str, body: str, draft: bool) -> Pull:
        fields = {"head": head, "base": base, "title": title, "body": body, "draft": draft}
        try:
            return pulls.pull_from(self._client.write("POST", f"{self._path}/pulls", fields))
        except Refused as refusal:
            raise _why_not_opened(refusal, head, is_draft=draft) from None

    def edit_pull(self, pull: Pull, changes: Mapping[str, str]) -> None:
        self._client.write("PATCH", f"{self._path}/pulls/{pull.number}", changes)

    def set_draft(self, pull: Pull, *, is_draft: bool) -> None:
        mutation = "convertPullRequestToDraft" if is_draft else "markPullRequestReadyForReview"
        try:
            self._client.graphql(_SET_DRAFT % mutation, id=pull.id)
        except Refused as refusal:
            raise _no_drafts(refusal) or refusal from None

    def comments(self, number: int) -> Iterator[PostedComment]:
        return map(pulls.comment_from, self._client.pages(f"{self._path}/issues/{number}/comments"))

    def post_comment(self, number: int, body: str) -> PostedComment:
        path = f"{self._path}/issues/{number}/comments"
        return pulls.comment_from(self._client.write("POST", path, {"body": body}))

    def reviews(self, number: int) -> Iterator[PostedReview]:
        return map(pulls.review_from, self._client.pages(f"{self._path}/pulls/{number}/reviews"))

    def post_review(self, number: int, review: base.NewReview) -> PostedReview:
        path, request = f"{self._path}/pulls/{number}/reviews", pulls.review_request(review)
        try:
            return pulls.review_from(self._client.write("POST", path, request))
        except Refused as refusal:
            # GitHub refuses a whole review for one line, and does not say which.
            if refusal.http_status == 422 and review.comments:
                raise base.LinesRefused(refusal.http_status, refusal.reason) from None
            raise

    def edit_review(self, number: int, review: PostedReview, body: str) -> None:
        path = f"{self._path}/pulls/{number}/reviews/{review.id}"
        self._client.write("PUT", path, {"body": body})

    def request_bot_review(self, number: int, bot: str) -> datetime:
        """Return when the request was made, by GitHub's clock."""
        path = f"{self._path}/pulls/{number}/requested_reviewers"
        pull = self._client.write("POST", path, {"reviewers": [f"{bot}[bot]"]})
        return datetime.fromisoformat(pull["updated_at"])

    def look_at(self, query: PullQuery) -> Look:
        return pull_reader.read_pull(self._client, self._name, query)

    def reply(self, thread_id: str, body: str) -> bool:
        """Return whether others can see it. It is hidden if the account has a review in draft."""
        data = self._client.graphql(_REPLY, thread=thread_id, body=body)
        return bool(data["addPullRequestReviewThreadReply"]["comment"]["state"] == "SUBMITTED")

    def resolve(self, thread_id: str) -> bool:
        data = self._client.graphql(_RESOLVE, thread=thread_id)
        return bool(data["resolveReviewThread"]["thread"]["isResolved"])

    def job_log(self, job_id: int) -> str:
        return job_logs.log_tail(self._client, self._name, job_id)


def _may_not_push(repository: Repository, detail: str = "") -> Failure:
    return Failure(
        "github_forbidden",
        f"The token cannot push to {repository.full_name}. Grant it write access to Contents "
        f"and Pull requests.{detail}",
    )


def _why_not_opened(refusal: Refused, branch: str, *, is_draft: bool) -> Failure:
    if refusal.http_status in (403, 404):
        return Failure(
            "github_forbidden",
            f"The token cannot open pull requests ({refusal.reason}). Grant it write access to "
            f"Pull requests. The work is on the branch {branch}.",
        )
    if is_draft and (no_drafts := _no_drafts(refusal)):
        return no_drafts
    if "already exists" in refusal.reason:
        return base.PullExists(refusal.http_status, refusal.reason)
    return refusal


def _no_drafts(refusal: Refused) -> Refused | None:
    is_about_drafts = refusal.http_status == 422 and "draft" in refusal.reason.lower().split()
    return base.NoDrafts(refusal.http_status, refusal.reason) if is_about_drafts else None
