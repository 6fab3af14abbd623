import json

from tests.support.scripts import DONE
from tests.upgrade.agent import DIGEST_ENV, digest_of_env
from tests.upgrade.release import unzipped


def test_an_earlier_releases_export_imports_whole_and_its_block_runs(release_folder, team):
    file = (release_folder / "export.json").read_bytes()
    old, facts = json.loads(file), json.loads(unzipped(release_folder / "facts.json.gz"))
    team.post("/skills", {"name": "style", "content": "Test first."})

    team.api.post("/import", content=file).raise_for_status()

    again = team.api.get("/export")
    assert outline(again.json()) == outline(old)
    assert [secret for secret in facts["secrets"] if secret in again.text] == []
    [block] = team.api.get("/blocks").json()["items"]
    run = team.run(DIGEST_ENV, DONE, blockId=block["id"], input="the cart")
    assert digest_of_env(facts) in run.script.requests[1].tool_results[0], run


def outline(export):
    """All but `env`, of which an export has only what is not secret."""

    def without_env(settings):
        return {name: value for name, value in settings.items() if name != "env"}

    steps = [(flow["name"], step) for flow in export["workflows"] for step in flow["steps"]]
    return (
        [(block["name"], without_env(block["settings"])) for block in export["blocks"]],
        [
            (flow, step["name"], step["block"], without_env(step["settings"]))
            for flow, step in steps
        ],
    )
