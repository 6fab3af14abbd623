"""Signing in, and what the user is told when that fails."""

import asyncssh
import pytest

from pullsmith_runner.failures import Failed
from pullsmith_runner.ssh.connection import read_private_key
from runs.failures import Failure
from runs.ssh import check_credential
from tests.standins.tools.ports import reserved_port
from tests.support.scripts import DONE, WRITE_NOTES
from tests.support.sshd import make_key
from tests.support.team import make_owner
from tests.workspaces.samples import add_key
from workspaces.models import KnownHost

pytestmark = pytest.mark.usefixtures("allowed")

PASSPHRASE = " two words "
FORMS = {
    "OpenSSH": ("-t", "ed25519", "-a", "1"),
    "PEM, RSA": ("-t", "rsa", "-b", "2048", "-m", "PEM"),
    "PEM, ECDSA": ("-t", "ecdsa", "-m", "PEM"),
    "PKCS#8": ("-t", "ecdsa", "-m", "PKCS8"),
}


def as_pasted(key):
    breaks = ("\n", "\r\n", "  \n    ", " ", "\\n", "\n\n", "\u00a0\n")
    return [*(key.replace("\n", each) for each in breaks), f'\ufeff "{key.strip()}" ']


def credential_for(owner, account, **fields):
    usual = {"baseUrl": account.address, "secret": account.password}
    return add_key(owner, "ssh", "ssh", **usual | fields)


def failure_of(credential, repo_path=""):
    with pytest.raises(Failure) as caught:
        check_credential(credential, str(repo_path))
    return caught.value.code, caught.value.message


@pytest.mark.parametrize("passphrase", ["", PASSPHRASE])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_key_signs_in_however_it_was_pasted(owner, account, form, passphrase):
    key = account.add_key(*FORMS[form], passphrase=passphrase)
    credential = credential_for(owner, account, secret=as_pasted(key)[1], passphrase=passphrase)

    assert check_credential(credential).startswith(f"Signed in to 127.0.0.1 as {account.name}.")
    assert len({read_private_key(text, passphrase).public_data for text in as_pasted(key)}) == 1


@pytest.mark.parametrize("form", FORMS)
def test_a_wrong_or_missing_passphrase_is_named(owner, account, form):
    key = account.add_key(*FORMS[form], passphrase=PASSPHRASE)

    wrong = failure_of(credential_for(owner, account, secret=key, passphrase="another"))
    missing = failure_of(credential_for(owner, account, secret=key))

    assert wrong == ("ssh_passphrase", "The passphrase does not open this key.")
    assert missing == ("ssh_passphrase", "This key is encrypted. Give its passphrase.")


def test_what_is_no_private_key_is_named(tmp_path):
    key = make_key(tmp_path / "key")
    mistakes = {
        (tmp_path / "key.pub").read_text(): "the public half",
        "PuTTY-User-Key-File-3: ssh-ed25519": "PuTTYgen",
        key[:200]: "Paste all of it",
        key[:100] + key[171:]: "Paste all of it",
    }
    for pasted, hint in mistakes.items():
        with pytest.raises(Failed, match=hint):
            read_private_key(pasted, "")


def test_a_login_that_is_refused_says_what_was_tried(owner, account, tmp_path):
    password = failure_of(credential_for(owner, account, secret="wrong"))
    key = failure_of(credential_for(owner, account, secret=make_key(tmp_path / "key")))

    refusal = f"127.0.0.1 does not accept this %s for the user {account.name}."
    assert password == ("ssh_login_refused", refusal % "password")
    assert key == ("ssh_login_refused", refusal % "key")


def test_a_port_where_nothing_listens_is_named(owner, account, settings):
    with reserved_port() as port:
        settings.ALLOW_HOSTS = [f"127.0.0.1:{port}"]
        code, message = failure_of(credential_for(owner, account, baseUrl=f"me@127.0.0.1:{port}"))

    assert code == "ssh_unreachable"
    assert f"port {port}: Connection refused" in message


def test_a_path_that_will_not_do_is_explained(owner, account):
    credential = credential_for(owner, account)
    (account.repo / "src").mkdir()

    assert "will be confined" in check_credential(credential, str(account.repo))
    assert "There is no folder /no/such" in failure_of(credential, "/no/such")[1]
    assert "not a usable git repository" in failure_of(credential, account.temporary)[1]
    assert f"top folder, {account.repo}." in failure_of(credential, account.repo / "src")[1]
    (account.repo / ".git").rename(account.home / ".git")
    assert "whole home" in failure_of(credential, account.home)[1]


@pytest.mark.parametrize("we_are_slow", [False, True])
def test_a_user_without_a_shell_is_explained(owner, sshd, monkeypatch, we_are_slow):
    account = sshd.add_account(shell="/bin/false")
    create_process = asyncssh.SSHClientConnection.create_process

    async def already_ended(*arguments, **options):
        process = await create_process(*arguments, **options)
        await process.wait_closed()
        return process

    if we_are_slow:
        monkeypatch.setattr(asyncssh.SSHClientConnection, "create_process", already_ended)

    assert "needs a login shell" in failure_of(credential_for(owner, account), account.repo)[1]


def test_a_changed_host_key_is_refused_before_any_login_until_it_is_accepted(owner, account, sshd):
    credential = credential_for(owner, account)
    check_credential(credential)
    pinned = KnownHost.objects.get(workspace=owner.workspace)

    sshd.change_host_key()

    assert failure_of(credential)[0] == "host_key_changed"
    assert account.name not in sshd.log()
    now = KnownHost.objects.get(pk=pinned.pk)
    assert now.key == pinned.key
    assert (sshd.folder / "host_key.pub").read_text().split()[:2] == now.offered_key.split()
    assert "Signed in" in check_credential(credential_for(make_owner(), account))
    KnownHost.objects.filter(pk=pinned.pk).update(key=now.offered_key)
    assert "Signed in" in check_credential(credential)


def test_a_run_that_cannot_start_says_why_and_calls_no_model(team, account):
    key = account.add_key(*FORMS["OpenSSH"], passphrase=PASSPHRASE)
    mistakes = {
        "ssh_login_refused": {"password": "wrong"},
        "ssh_passphrase": {"password": None, "privateKey": key, "passphrase": "another"},
        "repo_path": {"repoPath": "/no/such"},
        "host_key_changed": {},
    }
    for code, mistake in mistakes.items():
        if code == "host_key_changed":
            account.sshd.change_host_key()
        run = team.run(WRITE_NOTES, DONE, **account.settings(**mistake))
        assert (run.status, run.error["code"], run.script.requests) == ("failed", code, [])
    assert account.git("status", "--short") == ""
