"""The workspace's credentials, and whether they work. No page ever shows a stored secret."""

from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from runs.actions.key_checks import Verdict, try_credential
from runs.actions.key_dependents import dependents_of, find_dependents
from workspaces.access import access
from workspaces.errors import Refusal
from workspaces.models import Credential, KnownHost, Role, Workspace
from workspaces.views.guard import WRITE, Visit, workspace_page

_SECTIONS = {"providers": ("model", "search"), "github": ("github", "webhook"), "ssh": ("ssh",)}


def hook_url(workspace: Workspace) -> str:
    return settings.PUBLIC_URL + reverse("github_hook", args=[workspace.slug])


@workspace_page(Role.VIEWER)
def list_keys(request: Visit) -> HttpResponse:
    workspace = request.actor.workspace
    if not request.actor.has(Role.MEMBER):
        return render(request, "keys/list.html")
    stored = Credential.objects.filter(workspace=workspace).order_by("kind", "name")
    dependents = find_dependents(workspace)
    sections = {
        section: [(key, len(dependents[key.pk])) for key in stored if key.kind in kinds]
        for section, kinds in _SECTIONS.items()
    }
    hosts = KnownHost.objects.filter(workspace=workspace).order_by("host", "port")
    return render(request, "keys/list.html", {**sections, "hosts": hosts})


@workspace_page(Role.MEMBER)
def show_key(request: Visit, id: UUID) -> HttpResponse:
    return _key_page(request, access(request.actor, Credential, id))


@workspace_page(Role.ADMIN, WRITE)
def try_key(request: Visit, id: UUID) -> HttpResponse:
    key = access(request.actor, Credential, id)
    trial = {name: request.POST.get(name, "") for name in ("repo", "repoPath")}
    try:
        verdict = try_credential(request.actor, key, trial)
    except Refusal as refusal:
        verdict = Verdict(works=False, message=" ".join(refusal.fields.values()) or refusal.message)
    if "HX-Request" in request.headers:
        return render(request, "keys/verdict.html", {"verdict": verdict})
    return _key_page(request, key, verdict)


def _key_page(request: Visit, key: Credential, verdict: Verdict | None = None) -> HttpResponse:
    context = {"key": key, "verdict": verdict, "dependents": dependents_of(key)}
    return render(request, "keys/key.html", context | {"hook_url": hook_url(key.workspace)})
