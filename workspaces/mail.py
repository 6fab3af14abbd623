"""Mail from the install itself, through the operator's server."""

import logging

from django.conf import settings
from django.core.mail import send_mail

logger = logging.getLogger(__name__)


def try_to_mail(recipient: str, subject: str, body: str) -> bool:
    """Whether a mail server took the message."""
    if not settings.SENDS_MAIL:
        return False
    subject = settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + " ".join(subject.split())
    try:
        send_mail(subject, body, None, [recipient])
    except (OSError, ValueError) as error:
        logger.warning("Mail to %s was not sent: %s", recipient, error)
        return False
    return True
