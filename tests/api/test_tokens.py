from datetime import timedelta

import pytest
from django.utils import timezone

from tests.api.client import problems
from tests.support.team import make_owner
from tests.workspaces.samples import everything_stored
from workspaces.actions.members import change_role, remove_member
from workspaces.actions.tokens import revoke_token
from workspaces.errors import Forbidden
from workspaces.models import ApiToken, User


def test_only_a_digest_of_the_token_is_stored(api):
    assert api.get("/runs").status_code == 200
    assert api.secret not in everything_stored()
    assert ApiToken.objects.get(pk=api.token.pk).last_used_at


@pytest.mark.parametrize(("minutes", "status"), [(1, 200), (-1, 401)])
def test_a_token_works_until_it_expires(api, minutes, status):
    api.token.expires_at = timezone.now() + timedelta(minutes=minutes)
    api.token.save()

    assert api.get("/runs").status_code == status


def test_a_token_has_the_role_that_its_user_has_now(api, owner):
    admin = api.as_a("admin")
    assert admin.get("/audit").status_code == 200

    change_role(owner, admin.actor, role="viewer")
    problems(admin.get("/audit"), 403)


def test_a_removed_members_token_stays_dead_when_they_return(api, owner):
    member = api.as_a("member")
    remove_member(owner, member.actor)
    owner.workspace.membership_set.create(user=member.actor.user, role="member")

    problems(member.get("/runs"), 401)


def test_a_deactivated_users_token_is_refused(api, owner):
    User.objects.filter(pk=owner.user_id).update(is_active=False)

    problems(api.get("/runs"), 401)


def test_a_token_serves_one_workspace_even_if_its_user_is_in_two(api, owner):
    other = make_owner()
    other.workspace.membership_set.create(user=owner.user, role="owner")
    api.workspace = other.workspace

    problems(api.get("/runs"), 404)


def test_a_member_revokes_their_own_token_and_no_other(api):
    member = api.as_a("member")
    with pytest.raises(Forbidden):
        revoke_token(member.actor, api.token)
    revoke_token(member.actor, member.token)

    problems(member.get("/runs"), 401)


def test_a_signed_in_browser_is_no_token(client, owner):
    client.force_login(owner.user)

    problems(client.get(f"/api/v1/workspaces/{owner.workspace.slug}/runs"), 401)
