from functools import partial

import pytest

from tests.support.team import make_member, make_owner
from tests.workspaces.together import at_once
from workspaces.actions.members import add_member, change_role, remove_member
from workspaces.errors import Conflict, Forbidden, NotFound
from workspaces.models import Membership, User


@pytest.mark.parametrize("role", ["viewer", "member"])
def test_below_admin_nobody_manages_members(owner, role):
    actor, other = make_member(owner.workspace, role), make_member(owner.workspace, "viewer")

    with pytest.raises(Forbidden):
        add_member(actor, email=make_owner().user.email, role="viewer")
    with pytest.raises(Forbidden):
        change_role(actor, other, role="member")
    with pytest.raises(Forbidden):
        remove_member(actor, other)


def test_an_admin_manages_everyone_but_owners(owner):
    admin = make_member(owner.workspace, "admin")
    added = make_member(owner.workspace, "viewer")
    change_role(admin, added, role="admin")
    remove_member(admin, added)

    assert set(owner.workspace.membership_set.all()) == {owner, admin}


def test_only_a_superuser_adds_someone_unasked(owner):
    email = f" {make_owner().user.email.upper()} "

    with pytest.raises(Forbidden):
        add_member(owner, email=email, role="viewer")
    owner.user.is_superuser = True
    assert add_member(owner, email=email, role="viewer").role == "viewer"


def test_only_an_owner_makes_or_unmakes_an_owner(owner):
    admin, second = make_member(owner.workspace, "admin"), make_member(owner.workspace, "owner")

    with pytest.raises(Forbidden):
        add_member(admin, email=make_owner().user.email, role="owner")
    with pytest.raises(Forbidden):
        change_role(admin, admin, role="owner")
    with pytest.raises(Forbidden):
        change_role(admin, second, role="viewer")
    with pytest.raises(Forbidden):
        remove_member(admin, second)


def test_an_admin_cannot_remove_someone_who_has_just_become_an_owner(owner):
    admin, member = make_member(owner.workspace, "admin"), make_member(owner.workspace, "member")
    change_role(owner, Membership.objects.get(pk=member.pk), role="owner")

    with pytest.raises(Forbidden):
        remove_member(admin, member)


def test_someone_who_has_just_been_removed_is_not_found(owner):
    member = make_member(owner.workspace, "member")
    remove_member(owner, Membership.objects.get(pk=member.pk))

    with pytest.raises(NotFound):
        change_role(owner, member, role="admin")


def test_the_last_active_owner_stays(owner):
    User.objects.filter(pk=make_member(owner.workspace, "owner").user_id).update(is_active=False)

    with pytest.raises(Conflict, match="needs an owner"):
        change_role(owner, owner, role="admin")
    with pytest.raises(Conflict, match="needs an owner"):
        remove_member(owner, owner)


def test_of_two_owners_who_step_down_at_once_one_stays(committed):
    first = make_owner()
    second = make_member(first.workspace, "owner")
    at_once(*(partial(change_role, one, one, role="member") for one in (first, second)))

    assert first.workspace.membership_set.filter(role="owner").count() == 1
