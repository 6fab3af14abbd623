"""The worker child: a django-q2 cluster."""

import signal

from django_q.cluster import Cluster

from pullsmith.install import home
from pullsmith.supervision import reserve
from pullsmith.supervision.child import Child
from runs import engine


def child() -> Child:
    engine.preload()
    return Child("cluster", _work)


def _work() -> None:
    reserve.keep_in_new_workers(home.lock_file("idle-workers"))
    cluster = Cluster()
    cluster.start()
    signal.signal(signal.SIGTERM, lambda *_: cluster.stop_event.set())
    # Unlike `manage.py qcluster`, end when the sentinel does, so that the supervisor notices.
    cluster.sentinel.join()
