from runs.models import Attempt
from runs.sandboxes import provisioning
from runs.sandboxes.providers import bubblewrap
from tests.support.processes import living, runners
from tests.support.scripts import DONE, WRITE_NOTES, Gate, bash
from tests.support.team import eventually

WHO_AM_I = bash("ls -A /workspace/home; touch /workspace/home/was-here; echo listed")


def next_spare(server, *, other_than=None):
    [spare] = eventually(lambda: [one for one in runners(server, spare=True) if one != other_than])
    return spare


def test_a_spare_serves_one_run_and_a_dead_one_only_costs_time(own_install):
    team = own_install()
    assert team.start(WHO_AM_I, DONE).wait().status == "succeeded"

    spare = next_spare(team.server)
    run = team.start(WHO_AM_I, bash("sleep 600"))
    eventually(lambda: len(run.script.requests) == 2)
    assert runners(team.server) == [spare]
    assert [result.strip() for result in run.script.requests[1].tool_results] == ["listed"]
    assert run.stop().wait().status == "cancelled"
    assert living([spare]) == []

    doomed = next_spare(team.server)
    doomed.kill()
    assert team.start(WRITE_NOTES, DONE).wait().outputs["changedFiles"] == ["NOTES.md"]

    last = next_spare(team.server, other_than=doomed)
    family = [last, *last.children(recursive=True)]
    assert team.server.stop() == 0
    eventually(lambda: not living(family))


def test_a_worker_that_dies_before_a_spare_has_its_token_only_costs_a_repeat(team):
    sandbox = provisioning.create_at("bubblewrap")
    bubblewrap.start_spare(sandbox.pk, provisioning.specification("bubblewrap"))
    gate = Gate()
    team.github.inject("GET", f"/repos/{team.repo.full_name}$", action=gate)
    run = team.start(WRITE_NOTES, DONE)
    gate.wait()

    Attempt.objects.create(run_id=run.id, job={}, sandbox=sandbox)  # as that worker left it
    gate.open()

    assert run.wait().outputs["changedFiles"] == ["NOTES.md"], run
    assert (run.status, bubblewrap.exists(sandbox.pk)) == ("succeeded", False)
