"""The heartbeat that shows a host's workers to be working, and carries the periodic work."""

import logging

from django.db import InterfaceError, OperationalError
from django.utils.module_loading import import_string

from runs.engine.registry import DUTIES
from runs.models import Heartbeat

logger = logging.getLogger(__name__)


def tick() -> None:
    Heartbeat.beat(Heartbeat.Role.WORKER)
    for duty in DUTIES:
        try:
            import_string(duty)()
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("%s failed", duty)
