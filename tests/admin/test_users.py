import pytest

from tests.admin.pages import errors, page, save, signed_in
from tests.support.team import PASSWORD
from tests.workspaces.samples import audited, everything_stored
from workspaces.models import User

ADD = "/admin/workspaces/user/add/"


def test_a_workspaces_owner_cannot_manage_users(visitor, ours):
    assert page(User, "changelist") not in visitor.get("/admin/").text
    assert visitor.get(page(User, "changelist")).status_code == 403
    assert visitor.post(page(ours.user, "change"), {"is_superuser": "on"}).status_code == 404


def test_a_superuser_adds_a_user_with_a_password(superuser):
    visitor = signed_in(superuser)
    save(visitor, ADD, email="New@Example.com", new_password=f" {PASSWORD} ")

    user = User.objects.get(email="new@example.com")
    assert user.check_password(f" {PASSWORD} ")
    assert not user.is_superuser
    assert PASSWORD not in everything_stored()
    assert user.password not in visitor.get(page(user, "change")).text


@pytest.mark.parametrize("password", ["", "short", "password123"])
def test_a_weak_password_shows_on_its_field(superuser, password):
    reply = signed_in(superuser).post(ADD, {"email": "new@example.com", "new_password": password})

    assert set(errors(reply)) == {"new_password"}


def test_an_address_is_taken_whatever_its_case(superuser):
    form = {"email": superuser.email.upper(), "new_password": PASSWORD}

    assert set(errors(signed_in(superuser).post(ADD, form))) == {"email"}


def test_a_deactivated_user_is_signed_out_and_their_workspace_is_told(superuser, visitor, ours):
    save(signed_in(superuser), page(ours.user, "change"))

    assert visitor.get("/admin/").status_code == 302
    assert User.objects.get(pk=ours.user.pk).password == ours.user.password
    assert audited(ours.workspace) == ("user.changed", superuser.email, ours.user.email)


def test_a_superuser_cannot_lock_themselves_out(superuser):
    reply = signed_in(superuser).post(page(superuser, "change"), {"is_active": "on"})

    assert "lock yourself out" in errors(reply)["__all__"]
