"""Empties the outbox of the install's own mail.

One worker at a time sends, so a mail server that hangs cannot take them all. A worker that dies
while it sends leaves the row as it was: a mail may come twice, but is never lost.
"""

import logging
from datetime import timedelta

from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from runs.db import locks
from runs.models import Question
from runs.notifications.models import BACKOFF_SECONDS, Mail
from runs.notifications.outbox import wake_mailer

logger = logging.getLogger(__name__)


def wake_if_due() -> None:
    if _due().exists():
        wake_mailer()


@transaction.atomic
def send_next() -> None:
    """Send one, and queue the next behind whatever else waits for a worker."""
    if not locks.try_to_take(locks.MAIL):
        return
    # Fewest tries first, so that fresh mail does not wait behind a backlog of retries.
    if mail := _due().select_related("question").order_by("tries", "created_at").first():
        _attempt(mail)
        wake_if_due()


def _due() -> QuerySet[Mail]:
    return Mail.objects.filter(next_try_at__lte=timezone.now())


def _attempt(mail: Mail) -> None:
    try:
        if mail.question is None or mail.question.state == Question.State.OPEN:
            send_mail(mail.subject, mail.body, from_email=None, recipient_list=[mail.recipient])
    except Exception as error:  # whatever it is, this row must not hold up the others
        _after_failure(mail, error)
    else:
        mail.delete()


def _after_failure(mail: Mail, error: Exception) -> None:
    if mail.tries == len(BACKOFF_SECONDS):
        logger.error("Mail to %s is given up. Check EMAIL_URL. %s", mail.recipient, error)
        mail.delete()
        return
    logger.warning("Mail to %s was not sent, and will be tried again: %s", mail.recipient, error)
    next_try_at = timezone.now() + timedelta(seconds=BACKOFF_SECONDS[mail.tries])
    Mail.objects.filter(pk=mail.pk).update(tries=mail.tries + 1, next_try_at=next_try_at)
