"""Adding, changing, rotating and revoking a credential of any type."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from runs.views.keys.showing import hook_url
from workspaces.access import access
from workspaces.actions.credentials import change_credential, create_credential, delete_credential
from workspaces.errors import NotFound
from workspaces.models import Credential, Role
from workspaces.views import key_forms, tool_forms
from workspaces.views.forms import submitted
from workspaces.views.guard import FORM, WRITE, Visit, workspace_page

_FORMS: dict[str, type[key_forms.CredentialForm]] = {
    "provider": key_forms.ProviderKeyForm,
    "github": key_forms.TokenForm,
    "github-app": key_forms.AppForm,
    "webhook": key_forms.WebhookForm,
    "ssh": tool_forms.MachineForm,
    "slack": tool_forms.SlackForm,
    "smtp": tool_forms.EmailForm,
    "mcp": tool_forms.McpForm,
}


@workspace_page(Role.ADMIN, FORM)
def add_key(request: Visit, sort: str = "provider") -> HttpResponse:
    if sort not in _FORMS:
        raise NotFound("There is no such type of key.")
    form = _FORMS[sort](submitted(request))
    if form.is_valid():
        with form.showing_refusals():
            return _back_to(request, create_credential(request.actor, form.credential()), "Added")
    context = {"form": form, "sort": sort, "hook_url": hook_url(request.actor.workspace)}
    return render(request, "keys/add.html", context)


@workspace_page(Role.ADMIN, FORM)
def edit_key(request: Visit, id: UUID) -> HttpResponse:
    key = access(request.actor, Credential, id)
    form, old_name = _form_for(request, key), key.name
    if form.is_valid():
        with form.showing_refusals():
            change_credential(request.actor, key, form.changes())
            return _back_to(request, key, "Saved")
    return render(request, "keys/edit.html", {"form": form, "key": key, "name": old_name})


@workspace_page(Role.ADMIN, FORM)
def rotate_key(request: Visit, id: UUID) -> HttpResponse:
    key = access(request.actor, Credential, id)
    form = _form_for(request, key)
    form.keep_only_secrets()
    if form.is_valid() and not form.changes():
        form.add_error("secret", "Enter the new one.")
    if form.is_valid():
        with form.showing_refusals():
            change_credential(request.actor, key, form.changes())
            return _back_to(request, key, "Rotated")
    return render(request, "keys/rotate.html", {"form": form, "key": key})


@workspace_page(Role.ADMIN, WRITE)
def revoke_key(request: Visit, id: UUID) -> HttpResponse:
    key = access(request.actor, Credential, id)
    delete_credential(request.actor, key)
    messages.success(request, f"Revoked {key} here. Its issuer may still accept it.")
    listing = "tools" if key.kind == Credential.Kind.TOOL else "keys"
    return redirect(listing, request.actor.workspace.slug)


def _form_for(request: Visit, key: Credential) -> key_forms.CredentialForm:
    sort = key.provider if key.kind == Credential.Kind.TOOL else key.kind
    form = _FORMS.get("github-app" if key.is_app else sort, key_forms.ProviderKeyForm)
    return form(submitted(request), key)


def _back_to(request: Visit, key: Credential, done: str) -> HttpResponse:
    messages.success(request, f"{done} {key}.")
    return redirect("key", request.actor.workspace.slug, key.pk)
