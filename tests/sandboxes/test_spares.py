import shutil
from contextlib import suppress
from datetime import timedelta

import psutil
import pytest
from django.urls import reverse
from django.utils.module_loading import import_string
from django_q.models import OrmQ

from runs.models import Attempt, Run, Sandbox
from runs.sandboxes import provisioning, spares
from runs.sandboxes.providers import bubblewrap
from tests.support.processes import living, runners
from tests.support.scripts import DONE, WRITE_NOTES, Gate, bash
from tests.support.server import scratch_dir
from tests.support.team import eventually

WHO_AM_I = bash("ls -A /workspace/home; touch /workspace/home/was-here; echo listed")


def next_spare(server, *, other_than=None):
    [spare] = eventually(lambda: [one for one in runners(server, spare=True) if one != other_than])
    return spare


def waiting_for_the_checkout(spare):
    with suppress(psutil.NoSuchProcess):
        return [one for one in spare.children() if "standby.sh" in " ".join(one.cmdline())]


def test_pi_finds_its_extensions_transpiled(team):
    since_the_runner_started = "-newer /run/pullsmith/local.mjs"
    listing = f"find /tmp/jiti -type f {since_the_runner_started} -print -o -type f -printf old"

    run = team.run(bash(listing), DONE)

    assert run.script.requests[-1].tool_results == ["oldold"]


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

    maimed = next_spare(team.server, other_than=doomed)
    eventually(lambda: waiting_for_the_checkout(maimed))[0].kill()
    eventually(lambda: not waiting_for_the_checkout(maimed))
    assert team.start(WRITE_NOTES, DONE).wait().outputs["changedFiles"] == ["NOTES.md"]

    last = next_spare(team.server, other_than=maimed)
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


@pytest.fixture
def quiet_host(db, settings):
    """One that has had no run. Gives a function that does its queued work and lists its spares."""
    settings.HOST_ID, settings.DATA_DIR = "quiet", scratch_dir()
    earlier = list(OrmQ.objects.values_list("pk", flat=True))
    here = Sandbox.objects.filter(host="quiet")

    def work():
        for row in OrmQ.objects.exclude(pk__in=earlier):
            if row.task["func"].startswith(spares.__name__):
                import_string(row.task["func"])()
                row.delete()
        return [one for one in here.filter(is_spare=True) if bubblewrap.has_runner(one.pk)]

    yield work
    for sandbox in here:
        provisioning.destroy(sandbox)
    shutil.rmtree(settings.DATA_DIR, ignore_errors=True)


def test_opening_new_run_starts_a_spare(quiet_host, client, owner):
    spares.replenish()
    assert quiet_host() == []

    client.force_login(owner.user)
    client.get(reverse("new_run", args=[owner.workspace.slug]))
    spares.replenish()

    assert len(quiet_host()) == 1


def test_a_spare_is_replaced_once_its_run_waits_for_the_model(quiet_host, make_run, monkeypatch):
    monkeypatch.setattr(spares, "_CALM", timedelta(hours=1))
    spares.expect_run()
    spares.replenish()
    run, taken = make_run(), spares.take()
    Attempt.objects.create(run=run, job={}, sandbox=taken)
    spares.replenish()
    assert quiet_host() == []

    Run.objects.filter(pk=run.pk).update(model_calls=1)
    spares.replace(taken)

    [spare] = quiet_host()
    assert spare != taken
