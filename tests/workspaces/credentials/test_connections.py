"""The pages of SSH machines, host keys, tools and documents."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api.client import problems
from tests.furniture.known_hosts import public_key
from tests.support.sshd import Sshd
from tests.workspaces.samples import SECRET, add_key, audited, new_signing_key
from workspaces.models import Credential


def added(client, home, sort, **fields):
    reply = client.post(f"{home}/keys/new/{sort}", fields)
    assert reply.status_code == 302, reply.context["form"].errors
    return Credential.objects.get(pk=reply.url.rpartition("/")[2])


def tried(client, home, key, **fields):
    return client.post(f"{home}/keys/{key.pk}/test", fields).context["verdict"]


def test_a_changed_host_key_is_refused_until_an_admin_accepts_it(client, home, owner, settings):
    with Sshd() as sshd:
        settings.ALLOW_HOSTS, account = [sshd.host], sshd.add_account()
        machine = added(client, home, "ssh", baseUrl=account.address, secret=account.password)
        first = tried(client, home, machine, repoPath=str(account.repo))
        host = owner.workspace.knownhost_set.get()
        assert first.works
        assert host.fingerprint in first.message

        sshd.change_host_key()
        assert not tried(client, home, machine).works
        offered = re.search(r'name="fingerprint" value="([^"]+)', client.get(f"{home}/keys").text)[
            1
        ]
        client.post(f"{home}/keys/hosts/{host.pk}/accept", {"fingerprint": offered})

        assert audited(owner.workspace)[0] == "host_key.accepted"
        assert offered in tried(client, home, machine).message


def test_only_the_key_that_the_admin_saw_is_accepted(api, owner):
    hosts = owner.workspace.knownhost_set
    host = hosts.create(host="dev.example", port=22, key=public_key(), offered_key=public_key())
    [seen] = api.get("/known-hosts").json()["items"]
    hosts.update(offered_key=public_key())

    reply = api.post(f"/known-hosts/{host.pk}/accept", {"fingerprint": seen["offeredFingerprint"]})

    problems(reply, 409)
    assert hosts.get().key == host.key


def test_a_new_private_key_does_not_inherit_the_old_passphrase(client, home):
    fields = {"baseUrl": "dev@box.example", "privateKey": new_signing_key(), "passphrase": "old"}
    machine, new = added(client, home, "ssh", **fields), new_signing_key()

    blank = client.post(f"{home}/keys/{machine.pk}/rotate", {})
    client.post(f"{home}/keys/{machine.pk}/rotate", {"privateKey": new})

    machine.refresh_from_db()
    assert "secret" in blank.context["form"].errors
    assert machine.reveal() == {"secret": new.strip()}


def test_email_and_mcp_are_connected_and_tested(client, home, settings, tool_servers):
    settings.ALLOW_HOSTS = tool_servers.hosts
    for body in (
        tool_servers.mail.add_account().credential(),
        tool_servers.mcp.add_project().credential(),
    ):
        tool = added(client, home, body["provider"], **body)
        assert tried(client, home, tool).works
        client.post(f"{home}/keys/{tool.pk}/rotate", {"secret": "wrong"})
        assert not tried(client, home, tool).works
        assert tool.name in client.get(f"{home}/tools").text


def test_an_edit_keeps_the_secret_but_will_not_send_it_elsewhere(client, home):
    fields = {"name": "wiki", "baseUrl": "https://tools.example/mcp"}
    server = added(client, home, "mcp", secret=SECRET, **fields)
    edit = f"{home}/keys/{server.pk}/edit"

    moved = client.post(edit, fields | {"baseUrl": "https://other.example/mcp"})
    client.post(edit, fields | {"waivesApproval": "on"})

    server.refresh_from_db()
    assert list(moved.context["form"].errors) == ["secret"]
    assert (server.waives_approval, server.base_url) == (True, fields["baseUrl"])
    assert server.reveal() == {"secret": SECRET}
    assert SECRET not in client.get(edit).text


def test_the_webhook_pages_show_the_address_to_give_github(client, home, owner, settings):
    address = f"{settings.PUBLIC_URL}/hooks/github/{owner.workspace.slug}"
    secret = added(client, home, "webhook", secret=SECRET)

    assert address in client.get(f"{home}/keys/new/webhook").text
    assert address in client.get(f"{home}/keys/{secret.pk}").text


def test_the_deny_list_takes_only_tools_that_exist(client, home, owner):
    add_key(owner, "slack", "tool")

    misspelt = client.post(f"{home}/tools", {"deniedTools": "slak"})
    saved = client.post(f"{home}/tools", {"deniedTools": " slack,\r\ndocuments\r\n"}, follow=True)

    assert "There is no tool slak" in misspelt.context["form"].errors["deniedTools"][0]
    assert [is_denied for _, is_denied in saved.context["tools"]] == [True]


def test_a_document_is_uploaded_replaced_and_deleted(client, home, owner):
    def upload(content, **fields):
        file = SimpleUploadedFile("notes.md", content)
        return client.post(f"{home}/tools/documents/new", {"file": file} | fields)

    documents = owner.workspace.document_set
    upload(b"We release on Tuesdays.")
    assert list(upload(b"Fridays.").context["form"].errors) == ["name"]
    assert list(upload(b"\x89PNG\0\0\1", replace="on").context["form"].errors) == ["file"]
    assert "Tuesdays" in documents.get().passages.get().text

    upload(b"Fridays.", replace="on")
    assert documents.get(name="notes.md").passages.get().text == "Fridays."
    client.post(f"{home}/tools/documents/{documents.get().pk}/delete")
    assert not documents.exists()
