"""What the run form and the block editor need to know of the workspace's keys and sandbox."""

from typing import Any

from django.conf import settings

from runs.agent.catalog import list_models
from runs.models.records import ModelSpec
from runs.models.settings import DEFAULT_MODEL
from runs.sandboxes import provisioning
from runs.views.forms.choices import usable_modes
from workspaces.credentials.providers import MODEL_PROVIDERS, OPENAI_COMPATIBLE
from workspaces.models import Credential, Workspace


def form_context(workspace: Workspace) -> dict[str, Any]:
    providers = _providers_with_keys(workspace)
    return {
        "models": _models_of(workspace, providers),
        "lacks_keys": "github" not in providers or providers.isdisjoint(MODEL_PROVIDERS),
        "sandbox_problem": provisioning.known_problem(),
    }


def first_settings(workspace: Workspace) -> dict[str, Any]:
    """Where the defaults would not work in this workspace."""
    providers, first = _providers_with_keys(workspace), dict[str, Any]()
    if all(spec.id != DEFAULT_MODEL for spec in _models_of(workspace, providers)):
        first["model"] = ""
    # Such an endpoint's models are in no catalog, so their names do not lead to it.
    if providers & MODEL_PROVIDERS.keys() == {OPENAI_COMPATIBLE}:
        first["provider"] = OPENAI_COMPATIBLE
    if provisioning.known_problem():
        first["mode"] = usable_modes()[0][0]
    return first


def _providers_with_keys(workspace: Workspace) -> set[str]:
    stored = Credential.objects.filter(workspace=workspace)
    return {*stored.values_list("provider", flat=True), *settings.HOSTED_KEYS}


def _models_of(workspace: Workspace, providers: set[str]) -> list[ModelSpec]:
    usable = providers & MODEL_PROVIDERS.keys() or set(MODEL_PROVIDERS)
    return [spec for spec in list_models(workspace) if spec.provider in usable]
