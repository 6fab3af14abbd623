import re

from tests.admin.pages import errors, page, save, signed_in
from tests.workspaces.samples import everything_stored
from workspaces.access import authenticate_token

ADD = "/admin/workspaces/apitoken/add/"


def test_a_token_is_shown_once_and_works_until_it_is_revoked(visitor, ours):
    reply = visitor.post(ADD, {"workspace": ours.workspace.pk, "name": "CI"})
    secret = re.search(r'value="(ps_[\w-]+)"', reply.text)[1]

    token = authenticate_token(secret)
    assert (token.name, token.user, token.workspace) == ("CI", ours.user, ours.workspace)
    assert "no-store" in reply["Cache-Control"]
    assert "messages" not in reply.cookies
    assert secret not in everything_stored() + visitor.get(page(token, "change")).text

    save(visitor, page(token, "delete"), post="yes")
    assert authenticate_token(secret) is None


def test_a_token_cannot_be_edited(visitor, ours):
    assert visitor.post(page(ours.apitoken, "change"), {"name": "Other"}).status_code == 403


def test_an_expiry_in_the_past_shows_on_its_field(visitor, ours):
    expiry = {"expires_at_0": "2020-01-01", "expires_at_1": "00:00"}
    reply = visitor.post(ADD, {"workspace": ours.workspace.pk, "name": "CI", **expiry})

    assert set(errors(reply)) == {"expires_at"}


def test_a_superuser_gets_no_token_for_a_workspace_that_they_are_not_in(superuser, ours):
    reply = signed_in(superuser).post(ADD, {"workspace": ours.workspace.pk, "name": "CI"})

    assert set(errors(reply)) == {"workspace"}
