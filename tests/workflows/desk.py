"""Workflows without a server. The engine is real; the test says how each agent's turn ends."""

from runs.engine import steps
from runs.engine.endings import end_run
from runs.models import Run
from runs.models.records import Delivery, RunError
from runs.workflows.tasks import after_run
from tests.support.team import unique
from tests.workspaces.samples import TASK


def finish(run, status="succeeded", **delivery):
    Run.objects.filter(pk=run.pk).update(delivery=Delivery(**delivery))
    error = RunError(step="agent", code="provider_error", message="The model is down.")
    end_run(run, status, error if status == "failed" else None)
    steps.advance(str(run.pk))
    run.refresh_from_db()
    assert run.is_finished


class Desk:
    def __init__(self, api):
        self.api = api

    def block(self, **settings):
        return self.api.create("/blocks", {"name": unique("block"), "settings": TASK | settings})

    def step(self, name, task="Improve the shop.", **terms):
        return {"name": name, "blockId": self.block(task=task)["id"]} | terms

    def workflow(self, *steps):
        return self.api.create("/workflows", {"name": unique("flow"), "steps": list(steps)})

    def start(self, *steps, run_input=None):
        path = f"/workflows/{self.workflow(*steps)['id']}/runs"
        self.path = f"/workflow-runs/{self.api.create(path, {'input': run_input})['id']}"

    @property
    def flow(self):
        return self.api.get(self.path).json()

    @property
    def statuses(self):
        flow = self.flow
        return flow["status"], [step["status"] for step in flow["steps"]]

    @property
    def active(self):
        runs = Run.objects.filter(workspace=self.api.workspace, finished_at=None)
        return list(runs.order_by("created_at"))

    @property
    def tasks(self):
        return [run.settings.task for run in self.active]

    def finish(self, status="succeeded", *, which=0, **delivery):
        run = self.active[which]
        finish(run, status, **delivery)
        after_run(str(run.pk))
