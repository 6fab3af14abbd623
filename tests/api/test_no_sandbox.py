from tests.api.client import problems
from tests.workspaces.samples import SECRET, TASK


def test_create_pr_is_off_when_there_is_no_sandbox(own_install):
    team = own_install(PULLSMITH_SANDBOX="none")
    reply = team.api.post("/runs", json=TASK | {"apiKey": SECRET})

    assert "PULLSMITH_SANDBOX is none" in problems(reply)["mode"]
    assert team.api.get("/runs").json()["items"] == []
