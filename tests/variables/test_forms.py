import json

from runs.models import Block
from tests.variables.samples import ENV, SHOWN, TOKEN, env_in_a_run_of, leaks, start
from tests.views.pages.conftest import home
from tests.views.pages.test_blocks import send

__all__ = ["home", "send"]

LINES = "\r\n".join(f"{name}={value}" for name, value in ENV.items())


def test_no_page_shows_a_secret(desk, api, client, home):
    block = desk.block(env=ENV, setupCommand=f"login {TOKEN}")
    workflow = desk.workflow({"name": "one", "blockId": block["id"], "settings": {"env": LINES}})
    paths = [f"blocks/{block['id']}{page}" for page in ("", "/edit", "/duplicate")]
    paths += [f"workflows/{workflow['id']}/edit", f"runs/{start(api, block).pk}"]

    pages = [client.get(f"{home}/{path}") for path in paths]

    assert {page.status_code for page in pages} == {200}
    assert "MAX_TOKENS=100" in pages[0].text
    assert not leaks([page.text for page in pages])


def test_editing_one_line_keeps_the_secrets_of_the_others(desk, api, send):
    block = desk.block(env=ENV)
    lines = "\r\n".join(f"{name}={value}" for name, value in (SHOWN | {"CI": "1"}).items())

    assert send(f"blocks/{block['id']}/edit", env=lines).status_code == 302
    assert env_in_a_run_of(api, block) == ENV | {"CI": "1"}


def test_a_refused_form_comes_back_without_secrets_and_asks_for_them(desk, send):
    block = desk.block(env={"NPM_TOKEN": "the-0ld-one"})
    path, before = f"blocks/{block['id']}/edit", Block.objects.get(pk=block["id"]).hidden_sealed

    refused = send(path, env=f"{LINES}\r\n{TOKEN}")
    lines = refused.context["form"]["env"].value()
    unchanged = send(path, env=lines.removesuffix("[enter again]\n"))

    assert not leaks(refused.text)
    assert lines.startswith("NODE_ENV=test\r\nMAX_TOKENS=100\r\nNPM_TOKEN=[enter again]\n")
    assert unchanged.context["form"].errors == {"env": ["Enter the value of NPM_TOKEN again."]}
    assert Block.objects.get(pk=block["id"]).hidden_sealed == before


def test_a_refused_step_comes_back_without_its_secrets(desk, client, home):
    overrides = json.dumps({"env": ENV, "modelCredential": "team key"})
    step = {"0-name": "Not a name", "0-blockId": desk.block()["id"], "0-settings": overrides}

    refused = client.post(f"{home}/workflows/new", {"name": "Flow", **step})

    assert all(text in refused.text for text in ("MAX_TOKENS", "team key", "[enter again]"))
    assert not leaks(refused.text)
