import re

import pytest

from tests.support.team import PASSWORD


def test_a_weak_first_password_is_refused(db, client, monkeypatch):
    # Other tests have committed users, and with any user there is no such link.
    monkeypatch.setattr("workspaces.views.setup.is_setup_token", lambda token: True)

    fields = {"email": "ada@example.com", "password": "letmein", "workspace": "Acme"}
    reply = client.post("/setup/token", fields)

    assert list(reply.context["form"].errors) == ["password"]
    assert "letmein" not in reply.text


@pytest.mark.parametrize("path", ["/signup", "/accounts/signup/", "/setup/guess"])
def test_there_is_no_way_to_sign_up(db, client, path):
    assert client.get(path).status_code == 404


def test_a_forgotten_password_is_reset_by_mail(client, owner, mailoutbox):
    for email in ("nobody@example.com", owner.user.email):
        assert (
            "Check your mail" in client.post("/password/reset", {"email": email}, follow=True).text
        )
    [mail] = mailoutbox
    form = client.get(re.search(r"http\S+", mail.body)[0]).url
    client.post(form, {"password1": PASSWORD, "password2": PASSWORD})

    reply = client.post("/login", {"login": owner.user.email, "password": PASSWORD}, follow=True)

    assert reply.request["PATH_INFO"] == f"/w/{owner.workspace.slug}"


def test_a_password_can_be_changed(client, owner):
    owner.user.set_password("the old one")
    owner.user.save()
    client.force_login(owner.user)

    fields = {"oldpassword": "the old one", "password1": PASSWORD, "password2": PASSWORD}
    client.post("/password/change", fields, follow=True)

    owner.user.refresh_from_db()
    assert owner.user.check_password(PASSWORD)


def test_a_wrong_password_is_named(client, owner):
    reply = client.post("/login", {"login": owner.user.email, "password": "wrong"})

    assert "are not correct" in reply.text


def test_a_refresh_after_signing_out_reloads_the_whole_page(client, owner):
    reply = client.get(f"/w/{owner.workspace.slug}", headers={"HX-Request": "true"})

    assert reply["HX-Refresh"] == "true"
