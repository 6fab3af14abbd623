"""One web host and two worker hosts, with one database and one bucket."""

import json
from pathlib import Path

import pytest

from pullsmith_demo.model import call
from tests.support.processes import runners
from tests.support.scripts import DONE, WRITE_NOTES, Gate, changes_in
from tests.support.team import Team, eventually

FULL = "Every machine is full"


def notes(run):
    return " ".join(note["text"] for note in run.data_of("note"))


@pytest.mark.timeout(400)
def test_hosts_share_the_work_and_outlast_one_another(fleet, model, github):
    fleet.env |= {"PULLSMITH_RUNS_PER_HOST": "1", "PULLSMITH_LOG_JSON": "true"}
    for role in ("web", "worker", "worker"):
        fleet.add_host(role)
    team = Team.bootstrapped(fleet.wait_until_healthy(), model, github)
    stranger = fleet.new_host("web", PULLSMITH_STORAGE_URL="", PULLSMITH_SECRET_KEY="").start()

    # Each host takes one run, and the third waits.
    gates = Gate(), Gate()
    later = call("write", path="after.txt", content="x\n"), DONE
    lost = team.start(WRITE_NOTES, gates[0], *later).wait_for("work")
    kept = team.start(WRITE_NOTES, gates[1]).wait_for("work")
    gates[0].wait()
    doomed, survivor = fleet.host_of(lost), fleet.host_of(kept)
    assert doomed is not survivor
    runner = runners(survivor)[0]
    assert Path(runner.environ()["PYTHONPATH"]).name.startswith("runner-")
    third = team.start(WRITE_NOTES, DONE)
    eventually(lambda: third.refresh().status == "queued" and FULL in notes(third))
    paused = "SELECT paused_at IS NOT NULL FROM runs_run WHERE id = %s"
    assert fleet.sql(paused, third.id) == [(True,)]

    # A host vanishes. Another ends its run, whose last snapshot is in the bucket.
    doomed.kill()
    assert lost.wait().error["code"] == "runner_lost"
    assert b"+Hello" in lost.patch()

    # The other is drained: its run finishes, and it takes no further one.
    drain = survivor.launch("drain")
    eventually(lambda: "Runs left: 1." in survivor.output())
    gates[1].open()
    assert (drain.wait(90), kept.wait().status) == (0, "succeeded")
    assert third.refresh().status == "queued"
    assert survivor.command("drain", "--resume").returncode == 0
    assert third.wait().status == "succeeded"

    # The lost run carries on from its stored work, on the host that is left.
    resumed = team.follow(team.post(f"{lost.path}/continue", {"task": "Go on."})).wait()
    assert resumed.status == "succeeded", resumed
    added = changes_in(team.repo, "main", resumed.outputs["branch"])
    assert added == {"NOTES.md": "A", "after.txt": "A"}
    eventually(lambda: fleet.sql("SELECT count(*) FROM runs_slot") == [(0,)])
    assert not [file for host in fleet.hosts for file in host.data_dir.glob("storage/*")]

    lines = [json.loads(line) for line in survivor.output().splitlines() if line.startswith("{")]
    assert (lost.id, survivor.id) in {(line.get("run"), line["host"]) for line in lines}

    assert stranger.supervisors["web"].wait(90) == 1
    assert "PULLSMITH_SECRET_KEY differs" in stranger.output()
    assert "Give both the same PULLSMITH_STORAGE_URL" in stranger.output()
