from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone

from tests.admin.pages import signed_in
from tests.api.client import problems
from tests.support.server import free_port
from tests.support.team import PASSWORD, make_member, make_owner
from tests.workspaces.samples import audited, everything_stored
from tests.workspaces.team.people import (
    invited,
    link_in,
    reset_password,
    signed_up,
    who_is,
    with_password,
)
from workspaces.access import authenticate_token
from workspaces.actions.members import change_role, remove_member
from workspaces.actions.tokens import create_token
from workspaces.models import User

pytestmark = pytest.mark.usefixtures("quick_passwords")


def test_the_mailed_link_makes_a_confirmed_account_with_the_role_once(api, owner, mail):
    sent = api.create("/invitations", {"email": " New@Example.com ", "role": "viewer"})
    path = link_in(mail[0])
    assert (sent["wasMailed"], mail[0].to) == (True, ["new@example.com"])
    assert not any(link.rpartition("/")[2] in everything_stored() for link in (path, sent["link"]))

    user = who_is(signed_up(path))

    assert (user.email, user.is_email_confirmed) == ("new@example.com", True)
    assert user.memberships.get().role == "viewer"
    assert audited(owner.workspace) == ("member.joined", user.email, user.email)
    assert [Client().get(link).status_code for link in (path, sent["link"])] == [404, 404]


def test_a_mail_server_that_is_down_still_leaves_a_link(api, mail, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()

    sent = api.create("/invitations", {"email": "new@example.com"})

    assert not sent["wasMailed"]
    assert who_is(signed_up(sent["link"])).email == "new@example.com"
    assert Client().post("/password/reset", {"email": "new@example.com"}).status_code == 302


def test_a_weak_password_is_refused_and_the_link_still_works(client, owner):
    _, path = invited(owner)

    assert list(client.post(path, {"password": "letmein"}).context["form"].errors) == ["password"]
    signed_up(path)


def test_only_the_existing_account_itself_can_accept_and_its_password_is_untouched(owner):
    user = with_password(make_owner().user)
    _, path = invited(owner, user.email)

    for holder in (Client(), signed_in(owner.user)):
        holder.post(path, {"password": "chosen by the admin"})
        assert who_is(holder) != user
    assert user.memberships.count() == 1

    signed_in(user).post(path, {"password": "chosen by the admin"})
    assert user.memberships.count() == 2
    assert User.objects.get(pk=user.pk).check_password(PASSWORD)


def test_expiry_resending_and_revoking_each_end_a_link(api, owner, client):
    first = api.create("/invitations", {"email": "new@example.com"})
    owner.workspace.invitation_set.update(expires_at=timezone.now())
    assert client.post(first["link"], {"password": PASSWORD}).status_code == 404

    second = api.post(f"/invitations/{first['id']}/resend").json()
    assert [client.get(one["link"]).status_code for one in (first, second)] == [404, 200]

    api.delete(f"/invitations/{first['id']}")
    assert client.get(second["link"]).status_code == 404


def test_bad_invitations_name_their_field(api, owner):
    api.create("/invitations", {"email": "new@example.com"})

    for email, status in [("nobody", 422), ("NEW@example.com", 409), (owner.user.email, 409)]:
        assert set(problems(api.post("/invitations", {"email": email}), status)) == {"email"}
    assert set(problems(api.post("/invitations", {"email": "a@b.co", "role": "boss"}))) == {"role"}


def test_an_admin_gets_no_link_that_makes_an_owner(api):
    admin, body = api.as_a("admin"), {"email": "new@example.com", "role": "owner"}
    problems(admin.post("/invitations", body), 403)

    problems(admin.post(f"/invitations/{api.create('/invitations', body)['id']}/resend"), 403)


@pytest.mark.parametrize("fall", [remove_member, lambda *who: change_role(*who, role="member")])
def test_an_admins_links_end_with_their_role(client, owner, fall):
    admin = make_member(owner.workspace, "admin")
    _, path = invited(admin, role="admin")
    fall(owner, admin)

    assert client.get(path).status_code == 404


def test_a_copied_link_does_not_win_the_address(api, mail):
    api.actor.user.is_superuser = True
    api.actor.user.save()
    impostor = make_owner()
    email, path = invited(impostor)
    session = signed_up(path)
    user = who_is(session)
    _, token = create_token(user.memberships.get(), name="planted")
    user.socialaccount_set.create(provider="github", uid="1")

    assert set(problems(api.post("/members", {"email": email}))) == {"email"}
    assert session.get("/account/two-factor/on").url == "/account"

    reset_password(email, mail)
    assert session.get("/account").url.startswith("/login")
    assert authenticate_token(token) is None
    assert not user.socialaccount_set.exists()
    api.create("/members", {"email": email})


def test_adding_a_member_through_the_api_needs_their_consent(api):
    other = make_owner().user
    reply = api.post("/members", {"email": other.email, "role": "viewer"})

    assert reply.json()["isInvitation"]
    assert not other.memberships.filter(workspace=api.workspace).exists()
    signed_in(other).post(urlsplit(reply.json()["link"]).path)
    assert other.memberships.get(workspace=api.workspace).role == "viewer"


def test_an_address_is_confirmed_only_from_its_own_account(owner, mail):
    session = signed_up(invited(owner)[1])
    session.post("/account/email")

    Client().get(link_in(mail[-1]))
    signed_in(owner.user).get(link_in(mail[-1]))
    assert not who_is(session).is_email_confirmed

    session.get(link_in(mail[-1]))
    assert who_is(session).is_email_confirmed


def test_the_admin_site_invites_and_shows_the_link(owner):
    form = {"workspace": owner.workspace.pk, "email": "new@example.com", "role": "admin"}
    reply = signed_in(owner.user).post("/admin/workspaces/invitation/add/", form)

    link = reply.context["sent"].link
    assert link in reply.text
    assert who_is(signed_up(urlsplit(link).path)).memberships.get().role == "admin"
