"""The step after the first account: the two keys that a first run needs."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from workspaces.credentials.actions import create_credential
from workspaces.credentials.forms import CredentialForm, GitHubTokenForm, ModelKeyForm
from workspaces.models import Credential, Membership, Role
from workspaces.views.forms import submitted
from workspaces.views.guard import FORM, Visit, workspace_page

_NEEDED = {"model": ModelKeyForm, "github": GitHubTokenForm}


@workspace_page(Role.ADMIN, FORM)
def welcome(request: Visit) -> HttpResponse:
    workspace = request.actor.workspace
    stored = set(Credential.objects.filter(workspace=workspace).values_list("kind", flat=True))
    missing = {
        kind: form(submitted(request)) for kind, form in _NEEDED.items() if kind not in stored
    }
    forms = list(missing.values())
    if all(form.is_valid() for form in forms) and _store_all(request.actor, forms):
        return redirect("new_run", workspace.slug)
    return render(request, "workspaces/welcome.html", missing)


@transaction.atomic
def _store_all(actor: Membership, forms: list[CredentialForm]) -> bool:
    """All or none, so that the page comes back as it was sent."""
    for form in forms:
        with form.showing_refusals():
            create_credential(actor, form.credential())
    is_refused = any(form.errors for form in forms)
    transaction.set_rollback(is_refused)
    return not is_refused
