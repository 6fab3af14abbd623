"""The one-time link with which the operator makes the first account."""

from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac

from workspaces.models import User


def setup_link() -> str | None:
    if User.objects.exists():
        return None
    return f"{settings.PUBLIC_URL}/setup/{_setup_token()}"


def is_setup_token(token: str) -> bool:
    return constant_time_compare(token, _setup_token()) and not User.objects.exists()


def _setup_token() -> str:
    return salted_hmac("workspaces.setup", "", algorithm="sha256").hexdigest()[:32]
