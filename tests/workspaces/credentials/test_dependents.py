from runs.actions.blocks import create_block
from tests.admin.pages import page, signed_in
from tests.workspaces.samples import SECRET, TASK, add_github_token, add_key


def block(owner, name, **settings):
    return create_block(owner, {"name": name, "settings": settings})


def dependents(api, credential):
    items = api.get(f"/credentials/{credential.pk}/blocks").json()["items"]
    return {one["name"]: one["byName"] for one in items}


def test_a_block_depends_on_what_it_names_or_takes_as_the_default(api, owner):
    default, spare, openai = add_key(owner), add_key(owner), add_key(owner, "openai")
    token, exa = add_github_token(owner), add_key(owner, "exa", "search")
    slack = add_key(owner, "slack", "tool")
    machine = add_key(owner, "ssh", "ssh", baseUrl="dev@box.example")
    block(owner, "plain", **TASK)
    block(
        owner, "named", modelCredential=spare.name, searchProvider="exa", searchCredential=exa.name
    )
    block(owner, "typed", apiKey=SECRET, githubToken=SECRET)
    block(owner, "other", provider="openai", model="<start.model>")
    block(owner, "local", mode="local_dev", sshCredential=machine.name, tools="slack, documents")

    assert dependents(api, default) == {"plain": False, "local": False}
    assert dependents(api, spare) == dependents(api, exa) == {"named": True}
    assert dependents(api, openai) == {"other": False}
    assert set(dependents(api, token)) == {"plain", "named", "other"}
    assert (dependents(api, machine), dependents(api, slack)) == ({"local": True}, {"local": False})


def test_the_pages_and_the_admin_name_them(client, home, owner):
    key = add_key(owner, name="team")
    block(owner, "Nightly fixes", modelCredential="team")

    assert "1 block<" in client.get(f"{home}/keys").text
    assert "Nightly fixes" in client.get(f"{home}/keys/{key.pk}").text
    assert "Nightly fixes" in signed_in(owner.user).get(page(key, "change")).text
    client.post(f"{home}/keys/{key.pk}/edit", {"name": "ours"})
    assert "Nightly fixes" in client.get(f"{home}/keys/{key.pk}").text
    assert owner.workspace.block_set.get().settings == {"modelCredential": "ours"}
