"""Finds the attempt behind a run token."""

import threading
from collections import OrderedDict
from datetime import timedelta
from typing import Any

from django.utils import timezone

from runs.db import prepared
from runs.keys import load_secrets
from runs.models import Attempt, Run
from workspaces.credentials.sealing import digest

_LATE_UPLOADS = timedelta(minutes=10)
_MOST_REMEMBERED = 200

# Everything that can change about a caller and that a hurried view may rely on.
_STATE = """
SELECT attempt.id, attempt.ended_at, run.ending::text, workspace.xmin::text AS workspace,
    ARRAY(SELECT xmin::text FROM workspaces_credential WHERE workspace_id = workspace.id) AS keys,
    ARRAY(SELECT token.xmin::text FROM workspaces_installationtoken token
        JOIN workspaces_credential app ON app.id = token.credential_id
        WHERE app.workspace_id = workspace.id) AS tokens
FROM runs_attempt attempt
JOIN runs_run run ON run.id = attempt.run_id
JOIN workspaces_workspace workspace ON workspace.id = run.workspace_id
WHERE attempt.token_digest = %(digest)s
"""

_remembered: OrderedDict[Any, tuple[Any, Attempt]] = OrderedDict()
_lock = threading.Lock()


def find_attempt(authorization: str, *, after_end: bool, hurried: bool) -> Attempt | None:
    """The token is checked against the database every time.

    A `hurried` view gets rows that may have been loaded for an earlier request. What was frozen at
    the run's start, its ending, its workspace and its keys are current; it must read the rest anew.
    """
    state = prepared.row(_STATE, digest=digest(authorization.removeprefix("Bearer ")))
    if state is None:
        return None
    if state.ended_at and not (after_end and timezone.now() - state.ended_at < _LATE_UPLOADS):
        return None
    state_then, attempt = _remembered.get(state.id, (None, None))
    if attempt and hurried and state_then == state:
        return attempt
    attempt = _load(state.id)
    if attempt and hurried:
        _remember(state, attempt)
    return attempt


def _load(attempt_id: Any) -> Attempt | None:
    try:
        attempt = Attempt.objects.get(pk=attempt_id)
    except Attempt.DoesNotExist:
        return None
    attempt.run = Run.objects.get(pk=attempt.run_id)
    attempt.run.load_related()
    load_secrets(attempt.run)
    return attempt


def _remember(state: Any, attempt: Attempt) -> None:
    with _lock:
        _remembered[attempt.pk] = state, attempt
        _remembered.move_to_end(attempt.pk)
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.popitem(last=False)
