import pytest

from tests.api.client import problems
from tests.workspaces.samples import OTHER_SECRET, SECRET, everything_stored, new_signing_key
from workspaces.models import Credential

KEY = {"name": "team", "kind": "model", "provider": "anthropic", "secret": SECRET}
GITHUB = {"kind": "github", "provider": "github"}


def stored(created):
    return Credential.objects.get(pk=created["id"])


def test_no_reply_and_no_row_holds_the_secret(api):
    created = api.post("/credentials", KEY)
    path = f"/credentials/{created.json()['id']}"
    replies = [created, api.patch(path, {"secret": OTHER_SECRET})]
    replies += [api.get(path), api.get("/credentials"), api.get("/audit")]

    assert [reply.status_code for reply in replies] == [201, 200, 200, 200, 200]
    seen = "".join(reply.text for reply in replies)
    assert stored(created.json()).sealed not in seen
    for secret in (SECRET, OTHER_SECRET):
        assert secret not in seen + everything_stored()


def test_spaces_around_what_was_pasted_are_dropped(api):
    pasted = {"name": " team ", "provider": " Anthropic", "secret": f"\u00a0 {SECRET}\r\n"}
    created = api.create("/credentials", KEY | pasted | {"baseUrl": " https://llm.example/v1/ "})

    assert (created["name"], created["provider"]) == ("team", "anthropic")
    assert created["baseUrl"] == "https://llm.example/v1"
    assert stored(created).reveal() == {"secret": SECRET}


@pytest.mark.parametrize(
    ("mistake", "field"),
    [
        ({"name": " "}, "name"),
        ({"name": "x" * 101}, "name"),
        ({"name": "a\0b"}, "name"),
        ({"name": "\ud800"}, "name"),
        ({"kind": "magic"}, "kind"),
        ({"provider": "github"}, "provider"),
        ({"provider": ""}, "provider"),
        ({"secret": None}, "secret"),
        ({"secret": "  "}, "secret"),
        ({"secret": f"Bearer {SECRET}"}, "secret"),
        ({"secret": f"{SECRET}\u200b"}, "secret"),
        ({"secret": [SECRET]}, "secret"),
        ({"provider": "openai-compatible"}, "baseUrl"),
        ({"baseUrl": "llm.example"}, "baseUrl"),
        ({"baseUrl": "http://llm.example"}, "baseUrl"),
        ({"baseUrl": "https://llm.example:port"}, "baseUrl"),
        ({"baseUrl": f"https://user:{SECRET}@llm.example"}, "baseUrl"),
        ({"baseUrl": f"https://llm.example?key={SECRET}"}, "baseUrl"),
        ({"baseUrl": "https://127.0.0.1"}, "baseUrl"),
        ({"baseUrl": "https://[::1]"}, "baseUrl"),
        (GITHUB | {"baseUrl": "https://git.example"}, "baseUrl"),
        (GITHUB | {"signingKey": SECRET}, "signingKey"),
        ({"base_url": "https://llm.example"}, "base_url"),
        ({"apiKey": SECRET}, "apiKey"),
    ],
    ids=ascii,
)
def test_a_mistake_names_its_field_and_not_the_secret(api, mistake, field):
    reply = api.post("/credentials", KEY | mistake)

    assert set(problems(reply)) == {field}
    assert SECRET not in reply.text
    assert not api.workspace.credential_set.exists()


def test_the_operator_can_allow_one_private_host_and_port(api, settings):
    settings.ALLOW_HOSTS = ["llm.test:11434"]

    assert "baseUrl" in problems(api.post("/credentials", KEY | {"baseUrl": "http://llm.test:22"}))
    api.create("/credentials", KEY | {"baseUrl": "http://llm.test:11434/v1"})


def test_a_name_is_used_once(api):
    api.create("/credentials", KEY)

    assert set(problems(api.post("/credentials", KEY | {"isDefault": True}), 409)) == {"name"}
    assert api.workspace.credential_set.get().is_default


@pytest.mark.parametrize(
    "move", [{"provider": "openai"}, {"baseUrl": "https://other.example"}, {"baseUrl": ""}]
)
def test_a_new_destination_needs_the_secret_again(api, move):
    created = api.create("/credentials", KEY | {"baseUrl": "https://llm.example"})
    path = f"/credentials/{created['id']}"

    assert set(problems(api.patch(path, move))) == {"secret"}
    assert api.get(path).json() == created
    assert api.patch(path, move | {"secret": OTHER_SECRET}).json().items() >= move.items()


def test_repeating_the_destination_needs_no_secret(api):
    created = api.create("/credentials", KEY | {"baseUrl": "https://llm.example"})
    same = {"name": "new", "provider": "anthropic", "baseUrl": "https://llm.example/"}

    assert api.patch(f"/credentials/{created['id']}", same).json()["name"] == "new"
    assert stored(created).reveal() == {"secret": SECRET}


def test_rotating_a_token_keeps_its_signing_key(api):
    key = new_signing_key()
    created = api.create("/credentials", KEY | GITHUB | {"signingKey": key})
    api.patch(f"/credentials/{created['id']}", {"secret": OTHER_SECRET})

    assert stored(created).reveal() == {"secret": OTHER_SECRET, "signingKey": key}


def test_a_member_reads_credentials_and_changes_none(api):
    path, member = f"/credentials/{api.create('/credentials', KEY)['id']}", api.as_a("member")

    assert member.get(path).status_code == 200
    for reply in (member.post("/credentials", KEY), member.patch(path, {}), member.delete(path)):
        problems(reply, 403)
