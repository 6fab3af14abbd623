"""The only way to an account, apart from the first and those that a superuser makes."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from pydantic import Field

from workspaces.actions.audit import audit
from workspaces.actions.members import add_member, require_say_over
from workspaces.actions.onboarding import checked_email
from workspaces.actions.rows import unique
from workspaces.credentials.sealing import digest, new_token
from workspaces.errors import Conflict, Forbidden, NotFound
from workspaces.mail import try_to_mail
from workspaces.models import Invitation, Membership, Role, User
from workspaces.validation import Input, parse

LIFETIME = timedelta(days=7)


class NewInvitation(Input):
    email: str = Field(max_length=254)
    role: Role = Role.MEMBER


class Sent(NamedTuple):
    invitation: Invitation
    link: str  # not stored, so it cannot be shown again
    was_mailed: bool


def invite(actor: Membership, data: Mapping[str, Any]) -> Sent:
    new = parse(NewInvitation, data)
    require_say_over(actor, new.role)
    email = checked_email(new.email)
    if actor.workspace.membership_set.filter(user__email=email).exists():
        problem = f"{email} is a member already."
        raise Conflict(problem, fields={"email": problem})
    invitation = Invitation(workspace=actor.workspace, email=email, role=new.role)
    return _send(actor, invitation, "invitation.created")


def add_or_invite(actor: Membership, data: Mapping[str, Any]) -> Membership | Sent:
    """An admin's answer is the same for every address, so it does not tell who has an account."""
    new = parse(NewInvitation, data)
    if actor.user.is_superuser:
        return add_member(actor, email=new.email, role=new.role)
    return invite(actor, data)


def resend_invitation(actor: Membership, invitation: Invitation) -> Sent:
    """Send it with new links and a new expiry. The earlier links stop working."""
    require_say_over(actor, invitation.role)
    return _send(actor, invitation, "invitation.resent")


@transaction.atomic
def revoke_invitation(actor: Membership, invitation: Invitation) -> None:
    require_say_over(actor, invitation.role)
    audit(actor, "invitation.revoked", invitation)
    invitation.delete()


def find_invitation(secret: str, *, lock: bool = False) -> Invitation:
    linked = Q(copied_digest=digest(secret)) | Q(mailed_digest=digest(secret))
    live = Invitation.objects.filter(expires_at__gt=timezone.now(), invited_by__is_active=True)
    if found := (live.select_for_update(of=["self"]) if lock else live).filter(linked).first():
        return found
    raise NotFound("This invitation has been used, has expired or was withdrawn.")


@transaction.atomic
def accept_invitation(user: User, secret: str) -> Membership:
    invitation = find_invitation(secret, lock=True)
    if user.email != invitation.email:
        raise Forbidden(f"This invitation is for {invitation.email}.")
    if invitation.mailed_digest == digest(secret):
        User.objects.filter(pk=user.pk).update(is_email_confirmed=True)
    member, _ = Membership.objects.get_or_create(
        workspace=invitation.workspace, user=user, defaults={"role": invitation.role}
    )
    audit(member, "member.joined", user, role=member.role, invitedBy=invitation.invited_by.email)
    invitation.delete()
    return member


@transaction.atomic
def sign_up(secret: str, *, password: str | None, is_email_confirmed: bool = False) -> Membership:
    """Make the invited account. An existing one is never touched: the admin has the link too."""
    email = find_invitation(secret, lock=True).email
    with unique("email", f"{email} has an account already. Sign in to it to accept."):
        user = User.objects.create_user(email, password, is_email_confirmed=is_email_confirmed)
    return accept_invitation(user, secret)


def _send(actor: Membership, invitation: Invitation, action: str) -> Sent:
    copied, mailed = new_token("inv"), new_token("inv")
    invitation.copied_digest, invitation.mailed_digest = digest(copied), digest(mailed)
    invitation.invited_by, invitation.expires_at = actor.user, timezone.now() + LIFETIME
    with unique("email", f"{invitation} is invited already. Resend that invitation instead."):
        invitation.save()
        audit(actor, action, invitation, role=invitation.role)
    context = {"invitation": invitation, "link": _link(mailed)}
    body = render_to_string("account/email/invitation.txt", context)
    was_mailed = try_to_mail(invitation.email, f"Join {invitation.workspace}", body)
    return Sent(invitation, _link(copied), was_mailed)


def _link(secret: str) -> str:
    return f"{settings.PUBLIC_URL}{reverse('invitation', args=[secret])}"
