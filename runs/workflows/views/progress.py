"""The page that follows a workflow's run."""

import json
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect

from runs.views.polling import fingerprint, has_seen, render_polled, unchanged
from runs.workflows import actions
from runs.workflows.models import StepItem, WorkflowRun
from runs.workflows.outputs import status_of, steps_of, view_workflow_run
from workspaces.access import access
from workspaces.models import Role
from workspaces.views.guard import WRITE, Visit, workspace_page


@workspace_page(Role.VIEWER)
def show_progress(request: Visit, id: UUID) -> HttpResponse:
    flow = access(request.actor, WorkflowRun, id)
    steps, view = steps_of(flow), view_workflow_run(flow)
    phases = [item.run.phase for step in steps for item in step.items.all() if item.run]
    seen = fingerprint([view, phases, flow.ending])
    if has_seen(request, seen):
        return unchanged()
    context = {
        "flow": flow,
        "steps": [(step, list(map(_row, step.items.all()))) for step in steps],
        "cost": view.cost,
        "input": _as_text(flow.input, indent=2) if flow.input else "",
        "seen": seen,
    }
    return render_polled(request, "workflows/run.html", "workflows/progress.html", context)


@workspace_page(Role.MEMBER, WRITE)
def stop(request: Visit, id: UUID) -> HttpResponse:
    flow = access(request.actor, WorkflowRun, id)
    actions.stop_workflow(request.actor, flow)
    return redirect(flow)


def _row(item: StepItem) -> dict[str, object]:
    label = _as_text(item.value) if item.step.is_loop else ""
    return {"run": item.run, "problem": item.problem, "status": status_of(item), "label": label}


def _as_text(value: object, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)
