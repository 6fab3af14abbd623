"""Tries a credential on the service that it is for, in the cheapest way that proves it."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from runs.actions.key_checks.github import check_github, check_webhook
from runs.actions.key_checks.providers import check_model_key, check_search_key
from runs.agent.tools.workspace.checking import check_tool
from runs.failures import Failure
from workspaces.actions.audit import audit
from workspaces.models import Credential, Membership, Role
from workspaces.redaction import Redactor
from workspaces.sealing import Unreadable
from workspaces.validation import Input, Record, parse

_LONGEST_MESSAGE = 1000

_CHECKS = {
    "model": check_model_key,
    "search": check_search_key,
    "webhook": check_webhook,
    "tool": check_tool,
}


class Trial(Input):
    repo: str = Field(default="", max_length=500, description="GitHub: also check this repository.")
    repo_path: str = Field(default="", max_length=1000, description="SSH: also check this folder.")


class Verdict(Record):
    works: bool
    message: str


def try_credential(actor: Membership, credential: Credential, data: Mapping[str, Any]) -> Verdict:
    actor.require(Role.ADMIN)
    verdict = judge_credential(credential, parse(Trial, data))
    audit(actor, "credential.tested", credential, works=verdict.works)
    return verdict


def judge_credential(credential: Credential, trial: Trial) -> Verdict:
    try:
        redactor = Redactor(credential.reveal().values())
        works, message = True, _check(credential, trial)
    except Unreadable as error:
        return Verdict(works=False, message=error.message)
    except Failure as failure:
        works, message = False, failure.message
    return Verdict(works=works, message=redactor.clean(message, _LONGEST_MESSAGE))


def _check(credential: Credential, trial: Trial) -> str:
    if credential.kind == Credential.Kind.SSH:
        from runs.ssh import check_credential  # slow to import

        return check_credential(credential, trial.repo_path)
    if credential.kind == Credential.Kind.GITHUB:
        return check_github(credential, trial.repo)
    return _CHECKS[credential.kind](credential)
