"""What happens to, and beside, a server that is running."""

import signal

from pullsmith_demo.install import is_alive
from tests.install.helpers import (
    accepts,
    bootstrap,
    child,
    refusal,
    wait_for_a_new_heartbeat,
    wait_until,
)
from tests.support.server import free_port


def test_a_second_serve_on_the_same_data_is_refused(serving):
    error = refusal(serving.command("serve", "--port", str(free_port())))

    assert f"already running on {serving.data_dir}" in error
    assert serving.is_healthy()


def test_bootstrap_works_twice_while_serving_and_leaves_the_database_up(serving):
    postmaster = serving.postmaster()

    first, second = bootstrap(serving), bootstrap(serving)

    assert first | {"token": ""} == {"token": "", "workspace": "acme", "email": "ada@example.com"}
    assert accepts(serving, first["token"])
    assert accepts(serving, second["token"])
    assert serving.postmaster() == postmaster


def test_a_request_waits_while_a_killed_web_process_is_replaced(serving):
    token = bootstrap(serving)["token"]
    web = child(serving, "web")

    web.kill()
    wait_until(lambda: not is_alive(web))

    assert accepts(serving, token)


def test_the_watchdog_replaces_a_cluster_that_froze_when_its_idle_workers_were_killed(serving):
    wait_for_a_new_heartbeat(serving)
    cluster = child(serving, "cluster")
    (sentinel,) = cluster.children()

    # One of them holds the queue's lock, and nothing shows which.
    for worker in sentinel.children():
        worker.kill()

    wait_until(lambda: "No worker has answered" in serving.output())
    wait_until(lambda: not is_alive(cluster) and not is_alive(sentinel))
    wait_for_a_new_heartbeat(serving)


def test_a_killed_database_is_started_again(serving):
    postmaster = serving.postmaster()

    postmaster.send_signal(signal.SIGKILL)

    wait_until(lambda: serving.postmaster() not in (None, postmaster))
    serving.wait_until_healthy()
    wait_for_a_new_heartbeat(serving)
