import pytest
from django.views.debug import SafeExceptionReporterFilter

from tests.admin.pages import errors, exists, page, save
from tests.workspaces.samples import (
    OTHER_SECRET,
    SECRET,
    add_github_token,
    add_key,
    audited,
    everything_stored,
    new_signing_key,
)
from workspaces.models import Credential

ADD = "/admin/workspaces/credential/add/"


@pytest.fixture
def form(ours):
    key = {"name": "Team", "kind": "model", "provider": "openai", "secret": OTHER_SECRET}
    return {"workspace": ours.workspace.pk, **key}


def test_an_added_key_is_sealed_audited_and_never_shown(visitor, ours, form):
    save(visitor, ADD, **form)

    added = ours.workspace.credential_set.get(name="Team")
    assert (added.reveal(), added.is_default) == ({"secret": OTHER_SECRET}, True)
    assert audited(ours.workspace) == ("credential.created", ours.user.email, "Team")
    assert OTHER_SECRET not in everything_stored()
    for address in (page(added, "change"), page(added, "history"), page(Credential, "changelist")):
        text = visitor.get(address).text
        assert OTHER_SECRET not in text
        assert added.sealed not in text


@pytest.mark.parametrize(
    ("mistake", "field"),
    [
        ({"secret": ""}, "secret"),
        ({"secret": f"{OTHER_SECRET} and more"}, "secret"),
        ({"provider": "exa"}, "provider"),
        ({"provider": "openai-compatible"}, "base_url"),
        ({"base_url": "llm.example"}, "base_url"),
        ({"signing_key": OTHER_SECRET}, "signing_key"),
        ({"name": "Taken"}, "name"),
    ],
)
def test_a_mistake_shows_on_its_field_without_the_secret(visitor, ours, form, mistake, field):
    add_key(ours.owner, name="Taken")
    reply = visitor.post(ADD, form | mistake)

    assert set(errors(reply)) == {field}
    assert OTHER_SECRET not in reply.text
    assert not ours.workspace.credential_set.filter(provider="openai").exists()


def test_an_error_report_would_hide_the_secret(visitor, form):
    request = visitor.post(ADD, form).wsgi_request

    assert OTHER_SECRET not in str(SafeExceptionReporterFilter().get_post_parameters(request))


def test_a_blank_secret_keeps_the_stored_one(visitor, ours):
    save(visitor, page(ours.credential, "change"), name="Renamed", provider="anthropic")

    assert Credential.objects.get(name="Renamed").reveal() == {"secret": SECRET}


def test_a_new_secret_replaces_the_stored_one(visitor, ours):
    address = page(ours.credential, "change")
    save(visitor, address, name="Rotated", provider="anthropic", secret=OTHER_SECRET)

    assert Credential.objects.get(name="Rotated").reveal() == {"secret": OTHER_SECRET}


@pytest.mark.parametrize("move", [{"provider": "openai"}, {"base_url": "https://llm.example"}])
def test_a_new_destination_needs_the_secret_again(visitor, ours, move):
    address, form = page(ours.credential, "change"), {"name": "Moved", "provider": "anthropic"}

    assert set(errors(visitor.post(address, form | move))) == {"secret"}
    assert not Credential.objects.filter(name="Moved").exists()
    save(visitor, address, **form | move, secret=OTHER_SECRET)


def test_a_signing_key_is_added_kept_and_removed(visitor, ours):
    credential, key = add_github_token(ours.owner), new_signing_key()

    def signing_key_after(**fields):
        save(visitor, page(credential, "change"), name="Bot", provider="github", **fields)
        return Credential.objects.get(pk=credential.pk).reveal().get("signingKey")

    assert signing_key_after(signing_key=key.replace("\n", "\r\n")) == key
    assert signing_key_after() == key
    assert signing_key_after(remove_signing_key="on") is None


def test_deleting_the_default_hands_it_on(visitor, ours):
    second = add_key(ours.owner)
    save(visitor, page(ours.credential, "delete"), post="yes")

    assert not exists(ours.credential)
    assert Credential.objects.get(pk=second.pk).is_default
    assert audited(ours.workspace)[0] == "credential.deleted"


def test_an_unreadable_secret_is_a_form_error(visitor, ours, settings):
    settings.ENCRYPTION_KEYS = ["a key that sealed nothing"]
    reply = visitor.post(page(ours.credential, "change"), {"name": "New", "provider": "anthropic"})

    assert "PULLSMITH_ENCRYPTION_KEYS" in errors(reply)["__all__"]
