"""Where a run may connect to. Names are resolved by a stub, and nothing is sent."""

import functools

import pytest

from pullsmith_runner.ssh import connection
from pullsmith_wire.addresses import AddressRule
from pullsmith_wire.protocol import SshLogin
from pullsmith_wire.ssh_address import Target
from runs.actions.start import start_run
from runs.failures import Failure
from runs.ssh import check_connection
from tests.workspaces.samples import add_key
from workspaces import outbound
from workspaces.errors import Invalid

LOGIN = SshLogin(password="secret", private_key="", passphrase="")
PUBLIC = "93.184.216.34"


class Dialled(Exception):
    pass


@pytest.fixture
def start(owner):
    add_key(owner)
    usual = {"mode": "local_dev", "task": "Improve.", "repoPath": "/srv/shop", "password": "secret"}
    return lambda **settings: start_run(owner, usual | settings)


@pytest.fixture
def dial(owner, monkeypatch):
    """Returns the address that would be connected to, if a name resolved to these."""

    async def stop_short(host, address, port):
        raise Dialled(address)

    def dial(*answers):
        async def resolver(host, port):
            return list(answers)

        rule = functools.partial(AddressRule, resolver=resolver)
        monkeypatch.setattr(outbound, "AddressRule", rule)
        with pytest.raises(Dialled) as dialled:
            check_connection(owner.workspace, Target("me", "box.example", 22), LOGIN)
        return str(dialled.value)

    monkeypatch.setattr(connection, "fetch_host_key", stop_short)
    return dial


def problems(start, **settings):
    with pytest.raises(Invalid) as refusal:
        start(**settings)
    return refusal.value.fields


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"host": " Box.Example. ", "username": "me"}, ("me", "box.example", None)),
        ({"host": "me@box.example"}, ("me", "box.example", None)),
        ({"host": "tcp://0.tcp.example:12345", "username": "me"}, ("me", "0.tcp.example", 12345)),
        ({"host": "ssh://me@box.example:2222/", "port": 2222}, ("me", "box.example", 2222)),
        ({"host": "ssh -p 2222 me@box.example"}, ("me", "box.example", 2222)),
        ({"host": "ssh me@box.example -p2222"}, ("me", "box.example", 2222)),
        ({"host": "me@corp.example@box.example"}, ("me@corp.example", "box.example", None)),
        ({"host": "me@[2606:4700::1]:2222"}, ("me", "2606:4700::1", 2222)),
        (
            {"host": "tcp://box.example:12345", "username": "me", "port": 22},
            ("me", "box.example", 12345),
        ),
    ],
)
def test_a_host_is_understood_as_it_was_pasted(start, given, meant):
    settings = start(**given).settings

    assert (settings.username, settings.host, settings.port) == meant


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"host": "box.example"}, "username"),
        ({"host": "me:secret@box.example"}, "host"),
        ({"host": "me@box.example:70000"}, "host"),
        ({"host": "me@box.example", "username": "you"}, "username"),
        ({"host": "me@box.example:2222", "port": 2200}, "port"),
        ({"host": "me@box.example", "repoPath": "~/shop"}, "repoPath"),
        ({"host": "me@box.example", "authMethod": "private_key"}, "privateKey"),
        ({"host": "me@box.example", "requireApproval": ["publish"]}, "requireApproval"),
    ],
)
def test_a_bad_setting_is_named(start, given, field):
    assert list(problems(start, **given)) == [field]


def test_a_stored_secret_goes_only_to_its_own_machine(owner, start):
    name = add_key(owner, "ssh", "ssh", baseUrl="me@box.example:2222").name
    stored = functools.partial(start, sshCredential=name, password=None)

    assert stored().settings.port == 2222
    for field, other in {"host": "other.example", "port": 22, "username": "root"}.items():
        assert list(problems(stored, **{field: other})) == [field]


@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "LOCALHOST.", "a.localhost", "127.0.0.1", "127.1", "2130706433", "0"),
        *("0x7f000001", "0177.0.0.1", "[::1]", "::ffff:127.0.0.1", "10.0.0.1", "172.16.0.1"),
        *("192.168.1.1:2222", "169.254.0.7", "100.64.0.1", "fe80::1", "[fd00::1]:22"),
    ],
)
def test_an_address_that_is_not_public_is_refused_in_every_spelling(start, host):
    assert "PULLSMITH_ALLOW_HOSTS" in problems(start, host=f"tcp://me@{host}")["host"]


@pytest.mark.parametrize("inner", ["127.0.0.1", "10.0.0.1", "169.254.0.7", "::1", "fe80::1"])
def test_a_name_that_resolves_to_one_is_refused(dial, inner):
    with pytest.raises(Failure, match=r"box\.example is not a public address"):
        dial(PUBLIC, inner)


def test_the_address_that_was_checked_is_the_one_that_is_dialled(dial):
    assert dial(PUBLIC) == PUBLIC


def test_the_operator_allows_one_host_and_port(start, dial, settings):
    settings.ALLOW_HOSTS = ["10.0.0.1:2222", "box.example:22"]

    assert start(host="me@10.0.0.1:2222").status == "queued"
    assert list(problems(start, host="me@10.0.0.1")) == ["host"]
    assert dial("10.0.0.1") == "10.0.0.1"
