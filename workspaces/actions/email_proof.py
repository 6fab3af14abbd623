"""Whoever copies an invitation's link can make an account under an address that is not theirs.

Until the address is proved, such an account gains nothing by it, and its true owner can take it.
"""

from datetime import timedelta

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.core import signing
from django.db import transaction
from django.template.loader import render_to_string
from django.urls import reverse

from workspaces.errors import Conflict, NotFound
from workspaces.mail import try_to_mail
from workspaces.models import ApiToken, User

_SALT = "workspaces.email_proof"


def ask_to_confirm_email(user: User) -> None:
    secret = signing.dumps(user.email, salt=_SALT)
    link = settings.PUBLIC_URL + reverse("confirm_email", args=[secret])
    body = render_to_string("account/email/confirmation.txt", {"link": link})
    if not try_to_mail(user.email, "Confirm your address", body):
        raise Conflict("The mail could not be sent. Ask the operator of this install.")


def confirm_email(user: User, secret: str) -> None:
    """It takes the link and the account, so a stray click cannot vouch for an impostor."""
    try:
        email = signing.loads(secret, salt=_SALT, max_age=timedelta(days=1))
    except signing.BadSignature:
        email = None
    if email != user.email:
        raise NotFound("That link has expired, or is for another account.")
    User.objects.filter(pk=user.pk).update(is_email_confirmed=True)


@transaction.atomic
def reclaim_account(user: User) -> None:
    """After a password reset, close the other ways in that an impostor could have set up."""
    if User.objects.filter(pk=user.pk, is_email_confirmed=False).update(is_email_confirmed=True):
        SocialAccount.objects.filter(user=user).delete()
        ApiToken.objects.filter(user=user).delete()


def must_confirm_email(user: User) -> bool:
    """Before two-factor, with which an impostor could lock the address's owner out."""
    return settings.SENDS_MAIL and not user.is_email_confirmed
