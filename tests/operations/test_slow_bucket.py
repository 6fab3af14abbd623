"""Uploads that the bucket keeps waiting hold up no other run, and not Stop."""

import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest

from pullsmith_wire.protocol import PREFIX
from tests.support.balancer import Balancer
from tests.support.scripts import DONE, WRITE_NOTES, Gate
from tests.support.team import Team, eventually
from workspaces.credentials.sealing import digest, new_token

UPLOADS = 20  # more than the web process has threads for the database


class SlowBucket(Balancer):
    """Holds each upload whose name has `slow_name` in it, until it is released."""

    def __init__(self, s3):
        super().__init__()
        self.backends.append(urlsplit(s3.endpoint).port)
        self.url = s3.new_url().replace(s3.endpoint, f"http://127.0.0.1:{self.port}")
        self.slow_name, self.held, self.released = None, [], threading.Event()

    def before_passing(self, data):
        line = data.partition(b"\r\n")[0]
        if self.slow_name and line.startswith(b"PUT ") and self.slow_name.encode() in line:
            self.held.append(line)
            self.released.wait()


@pytest.fixture
def bucket(s3):
    with SlowBucket(s3) as bucket:
        yield bucket


def test_hanging_uploads_hold_up_nothing_and_never_replace_a_later_one(
    bucket, fleet, model, github
):
    fleet.add_host("web", "worker", PULLSMITH_STORAGE_URL=bucket.url)
    team, gate = Team.bootstrapped(fleet.wait_until_healthy(), model, github), Gate()
    slow, token = team.run(WRITE_NOTES, DONE), new_token("run")
    fleet.sql("UPDATE runs_attempt SET token_digest = %s WHERE run_id = %s", digest(token), slow.id)
    url, patch, bucket.slow_name = f"{fleet.url}{PREFIX}/work", slow.patch(), slow.id
    later = patch.replace(b"notes", b"later").replace(b"NOTES", b"LATER")
    runner = httpx.Client(
        headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=200
    )

    with runner, ThreadPoolExecutor(UPLOADS) as threads:
        uploads = [threads.submit(runner.put, url, content=patch) for _ in range(UPLOADS)]
        try:
            eventually(lambda: len(bucket.held) >= UPLOADS)
            assert team.run(WRITE_NOTES, DONE).status == "succeeded"
            stopped = team.start(gate)
            gate.wait()
            stopped.stop()
            assert stopped.wait().status == "cancelled"
            bucket.slow_name = None
            assert runner.put(url, content=later).status_code == 200
            assert not any(upload.done() for upload in uploads)
        finally:
            bucket.released.set()
            gate.open()

    assert {upload.result().status_code for upload in uploads} == {200}
    assert slow.patch() == later != patch
