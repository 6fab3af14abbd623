"""Finds out, before the model is paid, that GitHub would reject the push to the run's branch.

It refuses only on evidence. Where GitHub does not show a rule, or who may bypass it, the run goes
on and the push decides.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated
from urllib.parse import quote

from pydantic import StringConstraints, TypeAdapter, ValidationError
from pydantic_core import SchemaError

from runs.failures import Failure
from runs.forges.github.client import Client, Json, Refused
from runs.forges.github.repository import find_branch
from runs.keys import signing_key
from runs.models import Run

_NEEDS_PULL = "changes must come through a pull request"
_NEEDS_CHECKS = "a commit must pass checks before it is pushed"
_NEEDS_SIGNATURE = "commits must be signed, and the credential has no signingKey"
_AGAINST_UPDATES = {
    "update": "updates are restricted",
    "pull_request": _NEEDS_PULL,
    "merge_queue": "changes must come through the merge queue",
    "required_status_checks": _NEEDS_CHECKS,
}
_PROTECTION = """
query ($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) {
    ref(qualifiedName: $ref) {
      refUpdateRule {
        viewerCanPush requiredApprovingReviewCount requiredStatusCheckContexts requiresSignatures
      }
    }
  }
}"""


def require_creatable(run: Run) -> None:
    _require_rulesets(run, _against_creation, "Choose another branchName or branchPrefix")


def require_updatable(run: Run) -> None:
    remedy = "Use Create PR with it as baseBranch"
    _require_rulesets(run, _against_update, remedy)
    if objection := _protection_against_update(run):
        raise _rejected(run, "Its branch protection", objection, remedy)


def branch_above(run: Run, name: str) -> str | None:
    """Git stores branches like files, so `fix` and `fix/totals` cannot both exist."""
    folders = (name[:at] for at, character in enumerate(name) if character == "/")
    return next((folder for folder in folders if find_branch(run, folder)), None)


def branch_below(run: Run, name: str) -> str | None:
    path = f"/repos/{run.progress.repository}/git/matching-refs/heads/{quote(name)}"
    names = (found["ref"].removeprefix("refs/heads/") for found in Client(run).get(path))
    return next((other for other in names if other.startswith(f"{name}/")), None)


def _require_rulesets(run: Run, against: Callable[[Run, Json], str | None], remedy: str) -> None:
    github, repository = Client(run), f"/repos/{run.progress.repository}"
    with suppress(Refused):  # a private repository on the Free plan has no rules to show
        for rule in github.pages(f"{repository}/rules/branches/{quote(run.progress.branch, '')}"):
            if objection := against(run, rule):
                ruleset = github.get(f"{repository}/rulesets/{rule['ruleset_id']}")
                if ruleset.get("current_user_can_bypass") in ("never", "pull_requests_only"):
                    raise _rejected(run, f'The ruleset "{ruleset["name"]}"', objection, remedy)


def _against_creation(run: Run, rule: Json) -> str | None:
    if rule["type"] == "creation":
        return "creating it is restricted"
    if rule["type"] == "branch_name_pattern":
        return _against_text("its name", run.progress.branch, rule["parameters"])
    return _against_commit(run, rule)


def _against_update(run: Run, rule: Json) -> str | None:
    return _AGAINST_UPDATES.get(rule["type"]) or _against_commit(run, rule)


def _against_commit(run: Run, rule: Json) -> str | None:
    if rule["type"] == "required_signatures" and not signing_key(run):
        return _NEEDS_SIGNATURE
    if rule["type"] in ("commit_author_email_pattern", "committer_email_pattern"):
        email = run.progress.identity.email
        return _against_text(f"the commit's address, {email},", email, rule["parameters"])
    return None


def _against_text(what: str, text: str, terms: Json) -> str | None:
    operator, pattern, is_negated = terms["operator"], terms["pattern"], bool(terms.get("negate"))
    if _matches(text, operator, pattern) is not is_negated:
        return None
    verb = {"starts_with": "start with", "ends_with": "end with", "contains": "contain"}
    return f"{what} must {'not ' * is_negated}{verb.get(operator, 'match')} {pattern}"


def _matches(text: str, operator: str, pattern: str) -> bool | None:
    """None if it cannot be told."""
    if operator == "regex":
        return _matches_regex(text, pattern)
    return {
        "starts_with": text.startswith(pattern),
        "ends_with": text.endswith(pattern),
        "contains": pattern in text,
    }.get(operator)


def _matches_regex(text: str, pattern: str) -> bool | None:
    """Unlike `re`, pydantic's engine takes linear time, whatever pattern a repository has."""
    try:
        TypeAdapter(Annotated[str, StringConstraints(pattern=pattern)]).validate_python(text)
    except ValidationError:
        return False
    except SchemaError:
        return None
    return True


def _protection_against_update(run: Run) -> str | None:
    """GitHub shows only the rules that bind the viewer."""
    owner, name = run.progress.repository.split("/")
    with suppress(Refused):
        ref = f"refs/heads/{run.progress.branch}"
        found = Client(run).graphql(_PROTECTION, owner=owner, name=name, ref=ref)["repository"]
        if rule := (found["ref"] or {}).get("refUpdateRule"):
            objections = {
                "the account may not push to it": not rule["viewerCanPush"],
                _NEEDS_PULL: rule["requiredApprovingReviewCount"],
                _NEEDS_CHECKS: rule["requiredStatusCheckContexts"],
                _NEEDS_SIGNATURE: rule["requiresSignatures"] and not signing_key(run),
            }
            return next((text for text, applies in objections.items() if applies), None)
    return None


def _rejected(run: Run, source: str, objection: str, remedy: str) -> Failure:
    return Failure(
        "push_rejected",
        f"GitHub would reject a push to {run.progress.branch}. {source} says that {objection}. "
        f"{'Add one' if objection == _NEEDS_SIGNATURE else remedy}, or let the account bypass it.",
    )
