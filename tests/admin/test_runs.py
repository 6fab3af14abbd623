import pytest
from django.utils import timezone

from runs.models import Run
from tests.admin.pages import bulk, page, signed_in


def test_a_run_links_to_its_page(visitor, ours):
    for address in (page(Run, "changelist"), page(ours.run, "change")):
        assert f'href="{ours.run.get_absolute_url()}"' in visitor.get(address).text


def test_stop_ends_the_run_and_says_who_did(visitor, ours):
    reply = bulk(visitor, "stop", ours.run)

    assert "Stopping 1 of 1" in reply.text
    assert Run.objects.get(pk=ours.run.pk).ending.status == "cancelled"
    assert ours.run.events.last().data == {"text": f"{ours.user.email} stopped the run."}


def test_stop_leaves_a_finished_run_alone(visitor, ours):
    Run.objects.filter(pk=ours.run.pk).update(status="succeeded", finished_at=timezone.now())

    assert "Stopping 0 of 1" in bulk(visitor, "stop", ours.run).text
    assert ours.run.events.count() == 1


@pytest.mark.parametrize("kind", ["run", "event", "auditentry"])
def test_not_even_a_superuser_can_rewrite_the_record(superuser, ours, kind):
    row, visitor = getattr(ours, kind), signed_in(superuser)

    for address in (page(type(row), "add"), page(row, "change"), page(row, "delete")):
        assert visitor.post(address, {"post": "yes"}).status_code == 403
