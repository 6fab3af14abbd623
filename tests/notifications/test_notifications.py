from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from django_q.models import OrmQ
from django_q.signing import SignedPackage

from runs.actions.start import start_run
from runs.notifications import tasks
from runs.notifications.models import Notification, Notifier
from runs.notifications.outbox import announce_question
from tests.api.client import problems
from tests.workflows.desk import Desk, finish
from tests.workspaces.samples import SECRET, TASK, audited, everything_stored, open_question

pytestmark = pytest.mark.usefixtures("keys")


def run_to_end(api, status="succeeded", settings=None, **delivery):
    run = start_run(api.actor, TASK | (settings or {}))
    finish(run, status, **delivery)
    return run


def log_of(api, notifier):
    return api.get(f"/notifiers/{notifier['id']}/notifications").json()["items"]


def deliver(api, notifier):
    """As a worker would, once the wait is over. Returns the newest line of the log."""
    waiting = Notification.objects.filter(notifier=notifier["id"], status="pending")
    waiting.update(next_try_at=timezone.now())
    tasks.send_next(notifier["id"])
    return log_of(api, notifier)[0]


def test_a_callback_is_signed_and_says_what_the_api_says_but_for_the_diff(api, bot):
    notifier = api.create("/notifiers", bot.notifier())
    run = run_to_end(api, content=f"Ação, with {SECRET}")

    assert deliver(api, notifier)["status"] == "sent"
    [(path, headers, payload)] = bot.requests
    assert (path, headers["X-Pullsmith-Event"]) == ("/hook?team=7", "run.succeeded")
    assert headers["Idempotency-Key"] == payload["id"]
    shown = api.get(f"/runs/{run.pk}").json()
    assert set(payload["run"]) >= set(shown)
    assert set(shown["outputs"]) - set(payload["run"]["outputs"]) == {"diff"}
    assert payload["run"]["outputs"]["content"] == "Ação, with [redacted]"


def test_an_end_that_is_rolled_back_is_not_announced(api, bot):
    notifier = api.create("/notifiers", bot.notifier())
    with transaction.atomic():
        run_to_end(api)
        assert len(log_of(api, notifier)) == 1
        transaction.set_rollback(True)

    assert log_of(api, notifier) == []


def test_a_notifier_hears_only_of_its_events_and_repositories(api, bot):
    chosen = {"events": ["run.failed"], "repositories": "https://github.com/Acme/Shop"}
    notifier = api.create("/notifiers", bot.notifier(**chosen))
    off = api.create("/notifiers", bot.notifier(name="Off", isEnabled=False))
    run_to_end(api)
    run_to_end(api, "failed", {"repo": "acme/site"})
    wanted = run_to_end(api, "failed")

    assert [row["payload"]["run"]["id"] for row in log_of(api, notifier)] == [str(wanted.pk)]
    assert log_of(api, off) == []


def test_failures_are_retried_ever_later_then_given_up_and_can_be_sent_again(api, bot):
    notifier = api.create("/notifiers", bot.notifier())
    bot.statuses += [503] * 10
    run_to_end(api)

    for seconds in tasks.BACKOFF_SECONDS:
        before = timezone.now()
        row = Notification.objects.get(pk=deliver(api, notifier)["id"])
        assert row.next_try_at >= before + timedelta(seconds=seconds)
    tasks.send_next(notifier["id"])
    assert len(bot.requests) == 9  # not before its time

    row = deliver(api, notifier)
    assert (row["status"], row["result"]) == ("failed", "127.0.0.1 answered 503.")
    api.create(f"/notifications/{row['id']}/resend", None)
    assert deliver(api, notifier)["status"] == "sent"
    assert (len(bot.requests), len(bot.payloads)) == (11, 1)
    assert api.post(f"/notifications/{row['id']}/resend").status_code == 409


def test_the_tick_takes_over_from_a_dead_worker_but_not_from_a_live_one(api, bot):
    def queued():
        queue = [SignedPackage.loads(row.payload) for row in OrmQ.objects.all()]
        return sum(task["args"] == (notifier["id"],) for task in queue)

    notifier = api.create("/notifiers", bot.notifier())
    run_to_end(api)
    row = Notifier.objects.filter(pk=notifier["id"])

    row.update(busy_until=timezone.now() + timedelta(hours=1))
    tasks.tick()
    assert (queued(), deliver(api, notifier)["status"], bot.requests) == (1, "pending", [])

    row.update(busy_until=timezone.now())
    tasks.tick()
    assert (queued(), deliver(api, notifier)["status"]) == (2, "sent")


def test_a_question_that_was_answered_meanwhile_is_not_announced(api, bot):
    notifier = api.create("/notifiers", bot.notifier())
    question = open_question(start_run(api.actor, TASK))
    announce_question(question)
    question.state = "approved"
    question.save()

    assert (deliver(api, notifier)["status"], bot.requests) == ("dropped", [])


def test_a_test_is_tried_once_and_follows_no_redirect(api, bot):
    notifier = api.create("/notifiers", bot.notifier())
    bot.statuses.append(307)
    api.create(f"/notifiers/{notifier['id']}/test", None)

    row = deliver(api, notifier)
    assert (row["event"], row["status"], len(bot.requests)) == ("test", "failed", 1)
    assert "Redirects are not followed" in row["result"]
    assert audited(api.workspace)[0] == "notifier.tested"


def test_the_address_rule_holds_when_saving_and_again_when_sending(api, bot, settings):
    notifier = api.create("/notifiers", bot.notifier())
    run_to_end(api)
    settings.ALLOW_HOSTS = []

    assert "PULLSMITH_ALLOW_HOSTS" in deliver(api, notifier)["result"]
    for scheme in ("http", "https"):
        refused = api.post("/notifiers", bot.notifier(name="New", url=f"{scheme}://{bot.host}"))
        assert "PULLSMITH_ALLOW_HOSTS" in problems(refused)["url"]
    assert bot.requests == []


def test_the_secret_is_sealed_write_only_and_does_not_follow_a_new_address(api, bot, client, home):
    notifier = api.create("/notifiers", bot.notifier())
    path = f"/notifiers/{notifier['id']}"
    shown = api.get(path).text + client.get(f"{home}{path}/edit").text

    assert bot.secret not in shown + everything_stored()
    assert "again" in problems(api.patch(path, {"url": f"{bot.url}/new"}))["secret"]

    form = {"name": "New", "url": notifier["url"], "events": "run.failed", "isEnabled": "on"}
    assert client.post(f"{home}{path}/edit", form).status_code == 302
    run_to_end(api, "failed")
    assert deliver(api, notifier)["status"] == "sent"
    assert "Run failed: Improve the shop." in client.get(f"{home}{path}").text


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"kind": "callback"}, "url"),
        ({"kind": "callback", "url": "https://bot.example"}, "secret"),
        ({"kind": "callback", "url": "https://bot.example", "secret": "short"}, "secret"),
        ({"kind": "callback", "channel": "#dev"}, "channel"),
        ({"kind": "callback", "events": ["run.sneezed"]}, "events"),
        ({"kind": "callback", "repositories": ["shop"]}, "repositories"),
        ({"kind": "slack", "channel": "#dev"}, "credential"),
        ({"kind": "email", "recipients": ["ann"]}, "recipients"),
    ],
)
def test_a_mistake_names_its_field(api, body, field):
    assert set(problems(api.post("/notifiers", {"name": "New"} | body))) == {field}


def test_in_slack_an_agent_can_ping_nobody_and_disguise_no_link(api, far_side):
    app = far_side.slack.add_app()
    api.create("/credentials", app.credential())
    notifier = api.create("/notifiers", {"name": "Dev", "kind": "slack", "channel": "#dev"})
    hostile = "<!channel> <@U123> @here <https://evil.example|Open the run>"
    run = run_to_end(api, settings={"task": "<!everyone>"}, content=hostile)

    assert deliver(api, notifier)["status"] == "sent"
    [message] = app.messages
    words, _, links = message["text"].rpartition("\n")
    assert words.startswith("Run succeeded: &lt;!everyone&gt;\nacme/shop\n&lt;!channel&gt;")
    assert ("<" in words, links) == (False, f"<{run.url}|Open the run>")
    assert (message["link_names"], message["parse"]) == (False, "none")


def test_slacks_refusal_and_a_removed_credential_show_in_the_log(api, far_side):
    credential = api.create("/credentials", far_side.slack.add_app().credential())
    notifier = api.create("/notifiers", {"name": "Dev", "kind": "slack", "channel": "#gone"})
    run_to_end(api)

    assert "channel_not_found" in deliver(api, notifier)["result"]
    assert api.delete(f"/credentials/{credential['id']}").status_code == 204
    assert "credential was removed" in deliver(api, notifier)["result"]


def test_an_email_names_the_step_at_which_a_workflow_failed(api, far_side):
    account, desk = far_side.mail.add_account(), Desk(api)
    api.create("/credentials", account.credential())
    body = {"kind": "email", "recipients": "Ann <ann@example.com>, bo@example.com"}
    notifier = api.create("/notifiers", body | {"name": "Team", "events": ["workflow.failed"]})
    desk.start(desk.step("plan"), desk.step("create"))
    desk.finish("failed")

    assert deliver(api, notifier)["status"] == "sent"
    [(recipients, message)] = account.sent
    assert recipients == ["ann@example.com", "bo@example.com"]
    assert message["Subject"] == f"Workflow failed: {desk.flow['name']}"
    assert "Step plan ended as failed. The model is down." in message.get_content()
    assert desk.flow["url"] in message.get_content()
