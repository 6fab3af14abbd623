"""Every route, field, command, flag and variable that an earlier release showed is still there."""

import json
import re
import subprocess
import sys
import uuid
from contextlib import closing

import pytest

from pullsmith.cli import main
from tests.api.client import Api
from tests.support.scripts import PROJECT
from tests.support.server import Server
from tests.upgrade.openapi import demands, promises
from tests.upgrade.release import unzipped
from tests.upgrade.variables import NO_SETTINGS, SAMPLES

NO_SUCH_ROUTE = "/no-such-route"
PAGES = ["/w/{slug}", "/w/{slug}/runs", "/w/{slug}/usage", "/admin/", "/api/v1/docs"]


@pytest.fixture
def surface(release_folder):
    return json.loads((release_folder / "surface.json").read_text())


@pytest.fixture
def old_api(release_folder):
    return json.loads(unzipped(release_folder / "openapi.json.gz"))


@pytest.fixture
def api(owner):
    return Api(owner)


def routes_of(document):
    paths = document["paths"].items()
    return [(verb.upper(), path.partition("{slug}")[2]) for path, verbs in paths for verb in verbs]


def test_the_api_keeps_its_promises_and_demands_nothing_new(old_api, client):
    today = client.get("/api/v1/openapi.json").json()
    promised = promises(old_api)

    assert sorted(promised - promises(today)) == []
    new_demands = demands(today) - demands(old_api)
    assert [line for line in new_demands if line.rpartition(" needs ")[0] in promised] == []


def test_every_route_answers(old_api, api):
    """With an empty body and an unknown id, so most of the answers are refusals."""
    unrouted = api.get(NO_SUCH_ROUTE).json()

    for method, path in routes_of(old_api):
        reply = api.request(method, re.sub(r"\{\w+\}", str(uuid.uuid4()), path), {})

        assert reply.status_code in (200, 201, 404, 422), (method, path, reply.text)
        assert reply.json() != unrouted, (method, path)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_that_the_docs_name_opens(page, client, owner):
    client.force_login(owner.user)

    assert client.get(page.format(slug=owner.workspace.slug), follow=True).status_code == 200


def test_every_setting_is_known_under_its_name(surface, api):
    def refusal(name):
        return api.post("/runs", {name: [[{}]]}).json()["fields"].get(name)

    unknown = refusal("noSuchSetting")

    assert unknown
    assert [name for name in surface["settings"] if refusal(name) == unknown] == []


def test_every_command_takes_its_flags(surface, capsys):
    for command, flags in surface["commands"].items():
        with pytest.raises(SystemExit, match=r"^0$"):
            main([command, "--help"])

        assert set(flags) - set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) == set(), command


def test_every_variable_and_event_is_still_in_the_docs(surface):
    """tests/test_docs.py holds in turn that a variable in the docs is read."""
    for names, page in [("variables", "configuration.md"), ("eventTypes", "api.md")]:
        text = (PROJECT / "docs" / page).read_text()
        assert [name for name in surface[names] if f"`{name}`" not in text] == []


def test_each_variables_value_reaches_the_settings(tmp_path):
    env = {name: sample.value for name, sample in SAMPLES.items()}
    command = [sys.executable, "-m", "django", "diffsettings", "--settings=pullsmith.settings"]

    with closing(Server(tmp_path, env)) as install:
        shown = subprocess.check_output(command, env=install.env, text=True)

    assert [name for name, sample in SAMPLES.items() if not re.search(sample.trace, shown)] == []


def test_every_variable_has_a_sample_or_is_no_setting(surface):
    names = {name.replace("_PROVIDER", "_OPENAI") for name in surface["variables"]}

    assert names - SAMPLES.keys() - NO_SETTINGS == set()
