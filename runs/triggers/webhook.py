"""Stores what is posted to a webhook trigger."""

import hashlib
import json
from typing import Any
from uuid import uuid4

from django.db import transaction

from pullsmith_wire.text import storable
from runs.actions.idempotency import check_key
from runs.triggers import log
from runs.triggers.models import Firing, Trigger
from workspaces.errors import Conflict


@transaction.atomic
def accept_webhook(trigger: Trigger, payload: Any, key: str) -> Firing:
    digest = hashlib.sha256(json.dumps(payload, sort_keys=True).encode()).hexdigest()
    firing = log.add(
        trigger,
        f"delivery:{check_key(key) or uuid4()}",
        summary=f"Delivery {key}".strip(),
        input=_storable(payload),
        digest=digest,
        deliveries=1,
    )
    if firing.digest != digest:
        raise Conflict("This Idempotency-Key was used before, for a different delivery.")
    return firing


def _storable(value: Any) -> Any:
    """A sender seldom tries again, so one odd character must not cost the event."""
    if isinstance(value, dict):
        return {storable(name): _storable(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return storable(value) if isinstance(value, str) else value
