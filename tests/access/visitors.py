from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.test import Client
from django.utils import timezone

from tests.access.rule import ADMIN, MEMBER, OUTSIDER, OWNER, STRANGER, SUPERUSER, VIEWER
from tests.support.team import make_member, make_owner
from workspaces.actions.tokens import create_token


@dataclass(frozen=True)
class Visitor:
    """The headers with which someone proves who they are, as a browser or as a program."""

    session: dict
    token: dict


def visitors_of(owner, outsider):
    superuser = make_owner()
    superuser.user.is_superuser = True
    superuser.user.save()
    members = {role: make_member(owner.workspace, role) for role in (VIEWER, MEMBER, ADMIN)}
    actors = {OUTSIDER: outsider, **members, OWNER: owner, SUPERUSER: superuser}
    return {STRANGER: Visitor({}, {})} | {name: _visitor(actor) for name, actor in actors.items()}


def _visitor(actor):
    client = Client()
    client.force_login(actor.user)
    token, secret = create_token(actor, name="visitor")
    # So that noting its use does not count as a write.
    token.last_used_at = timezone.now() + timedelta(hours=1)
    token.save()
    cookie = f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"
    return Visitor({"Cookie": cookie}, {"Authorization": f"Bearer {secret}"})
