import pytest
from django.shortcuts import resolve_url

from runs.models import Block
from tests.admin.pages import SCOPED_MODELS, page, signed_in
from tests.support.team import make_member


@pytest.mark.parametrize("address", ["/admin/", "/admin/login/", "/admin/runs/block/"])
def test_a_stranger_is_sent_to_the_sites_own_sign_in_page(client, settings, address):
    assert client.get(address)["Location"] == f"{resolve_url(settings.LOGIN_URL)}?next={address}"


def test_the_admin_takes_no_password_itself(client, owner):
    owner.user.set_password("correct horse battery")
    owner.user.save()
    client.post(
        "/admin/login/", {"username": owner.user.email, "password": "correct horse battery"}
    )

    assert "_auth_user_id" not in client.session


@pytest.mark.parametrize(
    ("role", "status"), [("viewer", 403), ("member", 403), ("admin", 200), ("owner", 200)]
)
def test_the_role_decides_who_gets_in(owner, role, status):
    user = make_member(owner.workspace, role).user

    assert signed_in(user).get("/admin/").status_code == status


def test_a_demoted_admin_is_out_at_once(owner):
    member = make_member(owner.workspace, "admin")
    visitor = signed_in(member.user)
    member.role = "member"
    member.save()

    assert visitor.get("/admin/").status_code == 403


def test_signing_out_leads_to_the_sign_in_page(visitor, settings):
    assert visitor.post("/admin/logout/")["Location"] == resolve_url(settings.LOGIN_URL)
    assert visitor.get("/admin/").status_code == 302


def test_every_page_of_a_demo_says_that_the_model_is_scripted(visitor, ours, settings):
    addresses = [
        *("/admin/", "/admin/runs/", "/admin/password_change/", page(Block, "add")),
        *(page(model, "changelist") for model in SCOPED_MODELS),
        *(page(ours.block, view) for view in ("change", "history", "delete")),
    ]
    assert "scripted" not in visitor.get("/admin/").text

    settings.DEMO = True

    assert [at for at in addresses if "the model is scripted" not in visitor.get(at).text] == []
