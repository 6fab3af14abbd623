"""A provider is one module and one line in the registry."""

import sys
from types import SimpleNamespace

import pytest

from pullsmith.install import capacity
from runs.sandboxes import provisioning, registry
from runs.sandboxes.base import Capabilities, Specification
from runs.sandboxes.orphans import destroy_orphans


@pytest.fixture
def pods(monkeypatch, settings, tmp_path):
    """The sandboxes of a new local provider, each with the specification that it was given."""
    pods = {}
    module = SimpleNamespace(
        problem=lambda: None, create=pods.__setitem__, destroy=pods.pop, existing=pods.keys
    )
    capabilities = Capabilities(
        is_local=True, keeps_spares=False, works_over_ssh=False, builds_image=False, expires=False
    )
    monkeypatch.setitem(sys.modules, "runs.sandboxes.providers.pods", module)
    monkeypatch.setitem(registry.PROVIDERS, "pods", registry.Registration(capabilities, "", "POD"))
    settings.SANDBOX_PROVIDERS, settings.POD, settings.DATA_DIR = ["pods"], "debian:13", tmp_path
    return pods


def test_a_new_provider_is_given_its_specification_and_cleared_up_after(db, pods, settings):
    settings.SANDBOX_MEMORY_MB, settings.SANDBOX_PROCESSES, settings.SANDBOX_DISK_MB = 1, 2, 3

    sandbox = provisioning.create()

    limits = {"memory_mb": 1, "processes": 2, "disk_mb": 3}
    assert pods == {sandbox.pk: Specification("debian:13", limits, over_ssh=False)}
    assert sandbox.host == settings.HOST_ID
    assert capacity.per_host(["pods"]) == capacity.per_host(["bubblewrap"])
    sandbox.delete()
    destroy_orphans()
    assert pods == {}
