"""What the host insists on by itself, whatever a runner or a worker did before."""

import pytest
from django.db import IntegrityError, transaction

from runs.actions.start import start_run
from runs.engine import steps
from runs.failures import Failure
from runs.models import Run, Work
from runs.modes.authoring import require_approved
from tests.workspaces.samples import TASK, add_github_token, add_key, open_question


@pytest.fixture
def start(owner):
    add_key(owner), add_github_token(owner)
    return lambda **settings: start_run(owner, TASK | settings, wait_for_turn=True)


def test_an_approval_covers_only_the_patch_that_was_shown(start):
    run = start(requireApproval=["publish"])
    Work.objects.create(run=run, changed_files=["app.py"], digest="shown")
    open_question(run)
    run.questions.update(kind="publish", state="approved", work_digest="shown")
    require_approved(Run.objects.get(pk=run.pk))

    Work.objects.filter(run=run).update(digest="swapped")

    with pytest.raises(Failure, match="not the one that was approved"):
        require_approved(Run.objects.get(pk=run.pk))


def test_the_database_allows_a_conversation_one_turn_at_a_time(start):
    first, second = start(conversationId="chat"), start(conversationId="chat")

    assert (first.has_turn, second.has_turn) == (True, False)
    with pytest.raises(IntegrityError), transaction.atomic():
        Run.objects.filter(pk=second.pk).update(has_turn=True)


def test_a_step_that_kills_every_worker_ends_its_run(start):
    run = start()
    Run.objects.filter(pk=run.pk).update(tries=100)

    steps.advance(str(run.pk))

    run.refresh_from_db()
    assert (run.status, run.error.code) == ("failed", "worker_lost")
