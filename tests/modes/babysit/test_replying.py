"""A round's replies and resolutions, from the point at which the agent has decided."""

import pytest
from django.core.cache import cache

from runs.actions.follow_up import continue_run
from tests.modes.babysit.desk import BOT
from tests.modes.babysit.scenes import mentions, replies

FIXED, WRONG = ("fixed", "Fixed."), ("false_positive", "Not so.")
CHANGE = {"app.py": "fixed\n"}
REPLY, RESOLVE = "ThreadReply", "resolveReviewThread"


@pytest.fixture
def thread(desk):
    desk.start().review()
    thread = desk.pull.add_thread(BOT, "A defect.")
    assert desk.look().outcome == "fix"
    return thread


def test_all_replies_come_first_then_the_resolutions_then_the_mention(desk, thread):
    other, omitted = desk.pull.add_thread("acme", "Rename."), desk.pull.add_thread(BOT, "Hard.")
    events = []
    desk.repo.listeners.append(lambda event, **details: events.append(event))

    desk.finish_round({thread: WRONG, other: FIXED, omitted: (None, "")}, CHANGE)

    assert [event for event in events if event.endswith(("comment", "thread"))] == [
        *["pull_request_review_comment"] * 2,
        *["pull_request_review_thread"] * 2,
        "issue_comment",
    ]
    assert (omitted.resolved, replies(omitted)) == (False, [])
    assert desk.run.delivery.threads_resolved == 2


def test_a_round_without_a_push_needs_no_new_review(desk, thread):
    assert desk.finish_round({thread: WRONG}).outcome == "clean"
    assert mentions(desk.pull) == ["@reviewer"]


def test_a_person_who_is_called_wrong_keeps_the_last_word(desk, thread):
    theirs = desk.pull.add_thread("acme", "I doubt this.")
    assert desk.finish_round({thread: WRONG, theirs: WRONG}).outcome == "stuck_threads"
    assert (thread.resolved, theirs.resolved, replies(theirs)) == (True, False, ["Not so."])


def test_a_fix_that_was_never_pushed_resolves_nothing(desk, thread):
    assert desk.finish_round({thread: FIXED}).outcome == "stuck_threads"
    assert not thread.resolved


def test_a_reply_that_hides_in_a_pending_review_resolves_nothing(desk, thread):
    desk.pull.add_review(desk.login, state="PENDING")
    assert desk.finish_round({thread: WRONG}).outcome == "stuck_threads"
    assert not thread.resolved


@pytest.mark.parametrize(("write", "outcome"), [(REPLY, "fix"), (RESOLVE, "stuck_threads")])
def test_a_refused_write_leaves_the_thread_open(desk, thread, write, outcome):
    desk.spoil(write, reply={"errors": [{"type": "FORBIDDEN", "message": "No."}]})
    assert (desk.finish_round({thread: WRONG}).outcome, thread.resolved) == (outcome, False)


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("write", [REPLY, RESOLVE])
@pytest.mark.parametrize(
    "fault",
    [{"status": 502}, {"reply": {"errors": [{"message": "Something went wrong while executing"}]}}],
)
def test_an_unanswered_write_happens_once(desk, thread, write, after, fault):
    desk.spoil(write, after=after, **fault)
    assert desk.finish_round({thread: WRONG}).look().outcome == "clean"
    assert (replies(thread), desk.run.delivery.threads_resolved) == (["Not so."], 1)


def test_a_thread_that_grows_after_the_reply_is_not_resolved(desk, thread):
    desk.spoil(REPLY, after=True, action=lambda: thread.reply("acme", "Wait."))
    assert (desk.finish_round({thread: WRONG}).outcome, thread.resolved) == ("fix", False)


def test_nothing_is_resolved_once_someone_else_has_pushed(desk, thread):
    desk.spoil(REPLY, after=True, action=lambda: desk.repo.commit("topic", {"theirs.txt": "x"}))
    assert (desk.finish_round({thread: WRONG}).outcome, thread.resolved) == ("head_moved", False)


def test_a_later_run_neither_answers_our_reply_nor_repeats_it(desk, thread):
    desk.finish_round({thread: FIXED})
    desk.start().review()
    assert desk.look().outcome == "stuck_threads"

    thread.reply(BOT, "It is still there.")
    assert desk.start().settle().outcome == "fix"
    desk.finish_round({thread: FIXED})
    assert replies(thread) == ["Fixed.", "It is still there."]


def test_replies_wait_for_github_to_show_the_push(desk, thread):
    desk.pull.lagging = True
    desk.finish_round({thread: FIXED}, CHANGE)
    assert (desk.run.status, replies(thread)) == ("waiting", [])
    desk.pull.catch_up()
    assert (desk.look().outcome, thread.resolved) == ("waiting: awaiting_review", True)


def test_a_push_that_github_never_shows_is_said_to_be_unconfirmed(desk, thread):
    desk.pull.lagging = True
    desk.finish_round({thread: FIXED}, CHANGE)
    assert desk.run_out_of_time().delay_by(minutes=59).outcome == "waiting: GitHub"
    assert desk.delay_by(minutes=2).outcome == "pushed_awaiting_confirmation"


@pytest.mark.parametrize("trouble", ["outage", "limit", "too_quickly"])
def test_a_reply_outlasts_githubs_trouble_and_the_deadline(desk, thread, trouble):
    aim = {"token": desk.token, "body_regex": REPLY}
    {
        "outage": lambda: desk.github.outage(**aim),
        "limit": lambda: desk.github.throttle(1800, "primary", **aim),
        "too_quickly": lambda: desk.github.too_quickly("/graphql", times=None, **aim),
    }[trouble]()
    desk.finish_round({thread: WRONG}).run_out_of_time()
    for _ in range(10):
        assert desk.delay_by(minutes=5).outcome == "waiting: GitHub"

    desk.github.reset_faults()
    desk.delay_by(minutes=5)

    assert (replies(thread), thread.resolved) == (["Not so."], True)


def test_paced_writes_go_out_one_at_a_time_and_each_once(desk, thread, settings):
    settings.GITHUB_WRITE_GAP_MS = 100_000
    other, counts = desk.pull.add_thread(BOT, "Another."), []
    desk.decide({thread: WRONG, other: WRONG})

    for _ in range(4):
        cache.clear()  # as if the gap had passed
        for _ in range(3):
            desk.step()
        counts.append(sum(len(replies(one)) + one.resolved for one in (thread, other)))

    assert (counts, desk.run.delivery.threads_resolved) == ([1, 2, 3, 4], 2)


def test_no_round_is_paid_for_on_a_branch_that_cannot_be_pushed(desk, thread):
    desk.repo.add_ruleset("topic", update=None)
    assert (desk.look().outcome, desk.run.delivery.rounds) == ("push_rejected", 0)
    assert not desk.run.attempts.exists()


def test_a_follow_up_lets_the_round_finish_its_replies(desk, thread):
    desk.pull.lagging = True
    desk.finish_round({thread: FIXED}, CHANGE)
    continue_run(desk.owner, desk.run, {"task": "Do more."})
    desk.pull.catch_up()
    assert (desk.look().outcome, thread.resolved) == ("superseded", True)
