import re
import time
from urllib.parse import urlsplit

from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal import auth as totp
from django.test import Client

from tests.support.team import PASSWORD, unique
from workspaces.actions.invitations import invite
from workspaces.models import User


def invited(actor, email=None, role="member"):
    """The address, and the path of the link that the admin is shown."""
    sent = invite(actor, {"email": email or f"{unique('guest')}@example.com", "role": role})
    return sent.invitation.email, urlsplit(sent.link).path


def signed_up(path):
    client = Client()
    assert client.post(path, {"password": PASSWORD}).status_code == 302
    return client


def link_in(message):
    return urlsplit(re.search(r"http\S+", message.body)[0]).path


def with_password(user):
    user.set_password(PASSWORD)
    user.save()
    return user


def log_in(client, user, password=PASSWORD, **options):
    return client.post("/login", {"login": user.email, "password": password}, **options)


def reset_password(email, mail):
    client = Client()
    client.post("/password/reset", {"email": email})
    form = client.get(link_in(mail[-1])).url
    client.post(form, {"password1": "a new passphrase", "password2": "a new passphrase"})
    return client


def who_is(client):
    return User.objects.filter(pk=client.session.get("_auth_user_id")).first()


def with_two_factor(user):
    """The authenticator's key and the recovery codes."""
    key = totp.generate_totp_secret()
    totp.TOTP.activate(with_password(user), key)
    return key, RecoveryCodes.activate(user).get_unused_codes()


def code_for(key):
    return totp.format_hotp_value(totp.hotp_value(key, int(time.time()) // 30))
