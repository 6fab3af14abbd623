"""The run page, the parts of it that are fetched again, and its two buttons."""

from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from runs.actions.stop import stop_run
from runs.models import Attachment, Run
from runs.storage.downloads import download_attachment, download_patch
from runs.views.posting import sent
from runs.views.run_page import timeline
from workspaces.access import access
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.views.guard import WRITE, Visit, workspace_page


@workspace_page(Role.VIEWER)
def show_run(request: Visit, id: UUID) -> HttpResponse:
    run = access(request.actor, Run, id)
    return render(request, "runs/run.html", {"run": run, "page": timeline.latest(run)})


@workspace_page(Role.VIEWER)
def show_summary(request: Visit, id: UUID) -> HttpResponse:
    return render(request, "runs/summary.html", {"run": access(request.actor, Run, id)})


@workspace_page(Role.VIEWER)
def show_steps(request: Visit, id: UUID) -> HttpResponse:
    return render(request, "runs/steps.html", {"run": access(request.actor, Run, id)})


@workspace_page(Role.VIEWER)
def show_rounds(request: Visit, id: UUID) -> HttpResponse:
    return render(request, "runs/babysit/rounds.html", {"run": access(request.actor, Run, id)})


@workspace_page(Role.VIEWER)
def show_questions(request: Visit, id: UUID) -> HttpResponse:
    context = {"run": access(request.actor, Run, id), "place": request.GET.get("place", "")}
    return render(request, "runs/questions.html", context)


@workspace_page(Role.VIEWER)
def show_message_box(request: Visit, id: UUID) -> HttpResponse:
    return render(request, "runs/message_box.html", {"run": access(request.actor, Run, id)})


@workspace_page(Role.VIEWER)
def show_earlier(request: Visit, id: UUID) -> HttpResponse:
    run = access(request.actor, Run, id)
    before = timeline.read_seq(request.GET.get("before", str(run.last_seq + 1)))
    if before is None:
        raise Invalid({"before": "Give the number of an event."})
    return render(request, "runs/trace.html", {"page": timeline.earlier(run, before)})


@workspace_page(Role.VIEWER)
def get_patch(request: Visit, id: UUID) -> HttpResponseBase:
    return download_patch(access(request.actor, Run, id))


@workspace_page(Role.VIEWER)
def get_attachment(request: Visit, id: UUID) -> HttpResponseBase:
    return download_attachment(access(request.actor, Attachment, id))


@workspace_page(Role.MEMBER, WRITE)
def stop(request: Visit, id: UUID) -> HttpResponse:
    run = access(request.actor, Run, id)
    stop_run(request.actor, run)
    return sent() if "HX-Request" in request.headers else redirect(run)
