import httpx
import pytest
from django.test import Client

from pullsmith import environment
from pullsmith.errors import OperatorError
from tests.support.team import PASSWORD, make_owner
from tests.workspaces.team.people import invited, who_is, with_password, with_two_factor
from workspaces.models import User

pytestmark = pytest.mark.usefixtures("db", "quick_passwords")
each_provider = pytest.mark.parametrize("provider", ["oidc", "github"])


def go_through(provider, client, **query):
    there = client.post(f"/login/{provider}", query).context["destination"]
    return client.get(httpx.get(there, trust_env=False).headers["Location"])


@each_provider
def test_nobody_signs_up_uninvited_or_takes_an_account_by_its_address(identity, owner, provider):
    invited_email, _ = invited(owner)

    for email in ("stranger@example.com", owner.email, invited_email):
        identity.vouch_for(email)
        for destination in ("/", "/invitations/guess"):
            go_through(provider, client := Client(), next=destination)
            assert who_is(client) is None
    assert not User.objects.filter(email__in=["stranger@example.com", invited_email]).exists()
    assert "No account uses this sign-in" in go_through(provider, Client()).text


@each_provider
@pytest.mark.parametrize("verified", [True, False])
def test_an_invited_person_signs_up_and_comes_back(identity, owner, provider, verified):
    email, path = invited(owner)
    identity.vouch_for(email, verified=verified)

    assert go_through(provider, Client(), next=path).url == f"/w/{owner.workspace.slug}"

    go_through(provider, client := Client())
    user = who_is(client)
    assert (user.email, user.is_email_confirmed) == (email, verified)
    assert user.memberships.get().workspace == owner.workspace
    assert not user.has_usable_password()


def test_an_invitation_does_not_attach_an_identity_to_an_existing_account(identity, owner, client):
    victim = make_owner().user
    identity.vouch_for(victim.email)

    go_through("oidc", client, next=invited(owner, victim.email)[1])

    assert who_is(client) is None
    assert not victim.socialaccount_set.exists()


def test_a_connected_provider_still_leads_to_the_second_factor(identity, owner, client):
    client.force_login(with_password(owner.user))
    identity.vouch_for("elsewhere@example.com")
    confirm = go_through("oidc", client, process="connect").url
    assert "elsewhere@example.com" in client.post(confirm, {"password": PASSWORD}, follow=True).text
    with_two_factor(owner.user)

    assert go_through("oidc", again := Client()).url == "/login/code"
    assert who_is(again) is None


def test_a_provider_that_refuses_or_is_down_gets_a_page(identity, client, settings):
    identity.vouch_for("someone@example.com")
    settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APP"]["secret"] = "wrong"
    assert "Sign-in failed" in go_through("oidc", client).text

    settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APP"]["settings"]["server_url"] += "/gone"
    assert "Sign-in failed" in client.post("/login/oidc").text


@each_provider
def test_a_provider_that_is_not_set_up_does_not_exist(client, provider):
    assert "Continue with" not in client.get("/login").text
    assert client.post(f"/login/{provider}").status_code == 404


def test_half_a_configuration_names_what_is_missing(monkeypatch):
    monkeypatch.setenv("PULLSMITH_OIDC_ISSUER", "https://id.example.com")

    with pytest.raises(OperatorError, match="also needs PULLSMITH_OIDC_CLIENT_ID"):
        environment.together("PULLSMITH_OIDC_", "ISSUER", "CLIENT_ID")
