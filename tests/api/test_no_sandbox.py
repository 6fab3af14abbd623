from tests.api.client import problems
from tests.workspaces.samples import TASK


def test_create_pr_is_off_when_there_is_no_sandbox(api, keys, settings):
    settings.SANDBOX_PROVIDERS = []

    assert "PULLSMITH_SANDBOX is none" in problems(api.post("/runs", TASK))["mode"]
    assert api.get("/runs").json()["items"] == []
