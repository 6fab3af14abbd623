import time
from datetime import timedelta

import pytest
from django.utils import timezone

from pullsmith.supervision.watchdog import Watchdog
from runs.models import Heartbeat


class Cluster:
    def __init__(self, age):
        self.age, self.is_alive = age, True

    def kill(self):
        self.is_alive = False


@pytest.mark.parametrize(
    ("age", "last_answer", "survives"),
    [(20, 500, True), (100, 500, False), (500, 20, False)],
    ids=["slow to start", "never started", "frozen"],
)
def test_a_cluster_has_longer_for_its_first_answer(db, settings, age, last_answer, survives):
    settings.LEASE_SECONDS, settings.HOST_ID = 5, "watched"
    seen_at = timezone.now() - timedelta(seconds=last_answer)
    Heartbeat.objects.create(host="watched", role="worker", up_since=seen_at, seen_at=seen_at)
    watchdog = Watchdog(cluster := Cluster(age))
    watchdog._reachable_since = time.monotonic() - 1000

    watchdog._kill_if_frozen(cluster)

    assert cluster.is_alive is survives
