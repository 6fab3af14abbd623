from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect, render

from runs.actions.start import start_run
from runs.models import Block, Run
from runs.views.forms.context import first_settings, form_context
from runs.views.forms.run import RunForm
from workspaces.models import Membership, Role
from workspaces.views.forms import submitted
from workspaces.views.guard import FORM, Visit, workspace_page

_REMEMBERED = {"owner", "repo", "repo_path", "ssh_credential", "model"}


@workspace_page(Role.MEMBER, FORM)
def new_run(request: Visit) -> HttpResponse:
    actor = request.actor
    initial = first_settings(actor.workspace) | _remembered(actor)
    form = RunForm(actor.workspace, submitted(request), initial)
    if form.is_valid():
        with form.showing_refusals():
            key = form.idempotency_key()
            run = start_run(actor, form.request(), idempotency_key=key, wait_for_turn=True)
            return redirect(run)
    return render(request, "runs/new.html", {"form": form, **form_context(actor.workspace)})


def _remembered(actor: Membership) -> dict[str, Any]:
    """The demo's sample task, or else where and with which model this person last worked."""
    samples = Block.objects.filter(workspace=actor.workspace).order_by("created_at")
    if settings.DEMO and (sample := samples.first()):
        return dict(sample.settings)
    own = Run.objects.filter(workspace=actor.workspace, started_by=actor.user)
    last = own.order_by("-created_at").first()
    return last.settings.model_dump(include=_REMEMBERED) if last else {}
