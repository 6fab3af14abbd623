"""A commit's checks. Whatever is in doubt counts as not green.

The rollup's own verdict is no use: it counts superseded runs, and knows nothing of a required
check that has not reported.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple

from runs.failures import Failure, Setback
from runs.github.client import Json, Refused
from runs.github.pull_state import Check

_PASSING = ("SUCCESS", "NEUTRAL", "SKIPPED")


class Requirement(NamedTuple):
    name: str
    app: int | None = None  # the one that must report it, if a ruleset names one
    is_classic: bool = False  # branch protection may name an app too, but does not show which


def incomplete(why: str) -> Setback:
    return Setback("check_read_failed", f"The checks could not be read: {why}.")


def unreadable(refusal: Refused) -> Failure:
    return Failure(
        "check_read_failed",
        f"{refusal.message} Babysit reads pull requests, checks, commit statuses and Actions. "
        "A fine-grained token may have no access to checks; a classic token or an App has.",
    )


def current_checks(
    nodes: list[Json], base_ref: Json | None, required_before: Collection[str]
) -> tuple[Check, ...]:
    required = _requirements(base_ref)
    latest = _latest(nodes)
    checks = [_check(node, required) for node in latest]
    absent = {rule.name for rule in required if not any(_meets(node, rule) for node in latest)}
    absent |= set(required_before) - {check.name for check in checks}
    return (*checks, *(Check(name, "missing", is_required=True) for name in sorted(absent)))


def has_startup_failure(nodes: list[Json], suites: Json | None) -> bool:
    """A workflow that cannot start has no jobs, so it may show only on its suite."""
    in_order = sorted(filter(None, (suites or {}).get("nodes", [])), key=_id)
    latest_suites = {_workflow(suite) or suite["databaseId"]: suite for suite in in_order}
    return any(
        node.get("conclusion") == "STARTUP_FAILURE"
        for node in (*_latest(nodes), *latest_suites.values())
    )


def _requirements(base_ref: Json | None) -> set[Requirement]:
    if base_ref is None:
        return set()  # the base is deleted, so GitHub closes the pull request
    rules = base_ref["rules"] or {"pageInfo": {"hasNextPage": False}, "nodes": []}
    if rules["pageInfo"]["hasNextPage"] or None in rules["nodes"]:
        raise incomplete("not all of the base branch's rules could be read")
    classic = (base_ref["refUpdateRule"] or {}).get("requiredStatusCheckContexts") or []
    return {Requirement(name, is_classic=True) for name in classic} | {
        Requirement(check["context"], check["integrationId"])
        for rule in rules["nodes"]
        for check in (rule["parameters"] or {}).get("requiredStatusChecks", [])
    }


def _latest(nodes: list[Json]) -> list[Json]:
    """A re-run keeps the name and gets a higher id. Its start time may be missing."""
    if unknown := {node["__typename"] for node in nodes} - {"CheckRun", "StatusContext"}:
        raise incomplete(f"one is of the unknown kind {unknown.pop()}")
    statuses = [node for node in nodes if node["__typename"] == "StatusContext"]
    runs = sorted((node for node in nodes if node["__typename"] == "CheckRun"), key=_id)
    latest = {
        (_app(run).get("databaseId"), _workflow(run["checkSuite"]), run["name"]): run
        for run in runs
    }
    return [*latest.values(), *statuses]


def _check(node: Json, required: set[Requirement]) -> Check:
    is_required = node["isRequired"] or any(_meets(node, rule) for rule in required)
    if node["__typename"] == "StatusContext":
        owner = (node["creator"] or {}).get("login", "").lower()
        state = _state(node["state"] in ("PENDING", "EXPECTED"), node["state"] == "SUCCESS")
        return Check(node["context"], state, is_required, owner, None, node["description"] or "")
    owner = _app(node).get("slug", "").lower()
    return Check(
        name=node["name"],
        state=_state(node["status"] != "COMPLETED", node["conclusion"] in _PASSING),
        is_required=is_required,
        owner=owner,
        job_id=node["databaseId"] if owner == "github-actions" else None,
        details="\n".join(filter(None, [node["title"], node["summary"]])),
    )


def _state(is_pending: bool, has_passed: bool) -> Literal["passed", "failed", "pending"]:
    return "pending" if is_pending else "passed" if has_passed else "failed"


def _meets(node: Json, rule: Requirement) -> bool:
    is_status = node["__typename"] == "StatusContext"
    if node["context" if is_status else "name"] != rule.name:
        return False
    # Where the rule or the status does not show its app, GitHub's own word must do.
    if rule.is_classic or (is_status and rule.app):
        return bool(node["isRequired"])
    return rule.app is None or rule.app == _app(node).get("databaseId")


def _app(run: Json) -> Json:
    return run["checkSuite"]["app"] or {}


def _workflow(suite: Json) -> str:
    """Two workflows may share a name. One that runs on two events must pass on both."""
    run = suite["workflowRun"]
    return f"{run['workflow']['id']}:{run['event']}" if run else ""


def _id(node: Json) -> int:
    return int(node["databaseId"] or 0)
