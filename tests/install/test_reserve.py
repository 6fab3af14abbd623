import threading
import time

from pullsmith.supervision.reserve import Worker
from tests.support.scripts import DONE
from tests.support.team import eventually

LONGER_THAN_ITS_PATIENCE = 0.4


def at_work_among(lock_file, count):
    """A list that each worker joins when it leaves the reserve."""
    at_work = []

    def spawn(worker):
        worker.wait_until_needed()
        at_work.append(worker)

    for _ in range(count):
        threading.Thread(target=spawn, args=[Worker(lock_file)], daemon=True).start()
    return at_work


def settles_at(workers, count):
    eventually(lambda: len(workers) >= count)
    time.sleep(LONGER_THAN_ITS_PATIENCE)
    return len(workers) == count


def test_one_worker_leaves_the_reserve_each_time_that_all_are_busy(tmp_path):
    workers = at_work_among(tmp_path / "lock", 3)
    assert settles_at(workers, 1)

    workers[0].note_busy()
    assert settles_at(workers, 2)

    workers[0].note_idle()
    workers[1].note_busy()
    assert settles_at(workers, 2)

    workers[0].note_busy()
    assert settles_at(workers, 3)


def test_a_worker_that_is_gone_is_replaced_from_the_reserve(tmp_path):
    first = Worker(tmp_path / "lock")
    first.wait_until_needed()
    others = at_work_among(tmp_path / "lock", 1)
    assert settles_at(others, 0)

    del first

    assert settles_at(others, 1)


def test_all_four_workers_take_part_when_steps_are_slow(team):
    together = threading.Barrier(4, timeout=20)
    team.github.inject("GET", f"/repos/{team.repo.full_name}$", action=together.wait, times=4)

    runs = [team.start(DONE) for _ in range(4)]

    assert [run.wait().status for run in runs] == ["succeeded"] * 4
    assert not together.broken
