"""What Babysit makes of a pull request, in all the cases that need no agent."""

from datetime import timedelta

import pytest
from django.utils import timezone

from runs.actions.follow_up import continue_run
from tests.modes.babysit.desk import BOT
from tests.modes.babysit.scenes import mentions, open_pull
from workspaces.errors import Invalid

NO_REVIEW, NO_CHECKS = "waiting: awaiting_review", "waiting: awaiting_checks"


def test_it_readies_the_pull_request_asks_each_reviewer_and_ends_clean_on_the_review(desk):
    desk.pull.draft = True
    assert desk.start(reviewerMentions="@reviewer, @other review").outcome == NO_REVIEW
    assert (desk.pull.draft, mentions(desk.pull)) == (False, ["@reviewer", "@other review"])
    assert not desk.run.attempts.exists()

    desk.review()

    assert (desk.look().outcome, desk.run.status) == ("clean", "succeeded")
    delivery = desk.run.delivery
    assert (delivery.rounds, delivery.threads_clean, delivery.checks_green) == (0, True, True)


@pytest.mark.parametrize(
    "given", ["", "reviewer", "@", "@a, b", "@" + "a" * 200, [f"@bot{n}" for n in range(11)]]
)
def test_bad_mentions_are_refused(desk, given):
    with pytest.raises(Invalid) as refusal:
        desk.queue(reviewerMentions=given)
    assert list(refusal.value.fields) == ["reviewerMentions"]


@pytest.mark.parametrize("rounds", [0, 11])
def test_rounds_are_from_one_to_ten(desk, rounds):
    with pytest.raises(Invalid) as refusal:
        desk.queue(maxRounds=rounds)
    assert list(refusal.value.fields) == ["maxRounds"]


def test_without_a_bot_it_lets_the_checks_appear_and_needs_no_signal(desk):
    assert desk.start(reviewSignal="none", reviewerMentions="").outcome == NO_CHECKS
    assert (desk.settle().outcome, mentions(desk.pull)) == ("clean", [])


def test_nothing_but_the_reviewers_verdict_on_this_commit_is_a_signal(desk):
    pull, sha = desk.pull, desk.sha
    old_review = pull.add_review(BOT, "Of an earlier commit.", commit_id=pull.base_sha)
    old_thread = pull.add_thread(BOT, "Old.", review=old_review)
    old_thread.resolved, summary = True, pull.add_comment(BOT, "A summary.")
    desk.start()
    desk.review("coverage[bot]")
    desk.review("reviewer")  # a person of that name
    desk.review(commit_id=pull.base_sha)
    desk.review(state="DISMISSED")
    old_thread.reply(BOT, "Thank you.")
    pull.add_comment("coverage[bot]", f"Coverage of {sha} is 90%.")
    pull.add_comment(BOT, f"Reviewing {sha[:7]} now.")
    pull.add_comment(BOT, "All good.")
    summary.edit(f"Reviewed {sha}.", editor="acme")
    assert desk.look().outcome == NO_REVIEW

    busy = desk.checks.run(sha, "Review", "IN_PROGRESS", app="reviewer")
    summary.edit(f"Finished reviewing {sha[:7]}: no problems.")
    assert desk.look().outcome == NO_REVIEW

    busy.state = "SUCCESS"
    assert desk.look().outcome == "clean"


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_only_githubs_clock_says_what_came_after_the_request(desk, skew):
    desk.repo.clock_skew = skew
    desk.checks.require("tests")
    desk.checks.run(desk.sha, "tests")
    desk.pull.add_review(BOT, "Looks good.")
    assert desk.start().outcome == NO_REVIEW
    desk.repo.clock_skew += 2
    desk.pull.add_review(BOT, "Looks good.")
    assert desk.look().outcome == "clean"


def test_reviewer_logins_replace_the_guess_from_the_mentions(desk):
    desk.start(reviewerLogins="Other[bot]").review()
    assert desk.look().outcome == NO_REVIEW
    desk.review("other[bot]")
    assert desk.look().outcome == "clean"


def test_a_review_is_found_under_many_later_replies(desk):
    desk.start().review()
    thread = desk.pull.add_thread("acme", "A long talk.")
    for _ in range(90):
        thread.reply("acme", "And another thing.")
    thread.resolved = True
    assert desk.look().outcome == "clean"


def test_the_reviewer_is_not_asked_while_github_shows_the_old_commit(desk):
    desk.pull.lagging = True
    desk.repo.commit("topic", {"new.txt": "x"})
    desk.start()
    assert (desk.run.status, mentions(desk.pull)) == ("waiting", [])
    desk.pull.catch_up()
    assert (desk.look().outcome, mentions(desk.pull)) == (NO_REVIEW, ["@reviewer"])


@pytest.mark.parametrize("rule", [{}, {"ruleset": True}], ids=["protection", "ruleset"])
def test_a_required_check_is_awaited_until_its_own_app_passes_it(desk, rule):
    desk.checks.require("tests", app="github-actions", **rule)
    desk.start().review()
    assert desk.settle().outcome == NO_CHECKS
    desk.checks.run(desk.sha, "tests", app="impostor")
    assert (desk.look().outcome, desk.run.delivery.checks_green) == (NO_CHECKS, False)
    desk.checks.run(desk.sha, "tests", "CANCELLED")
    rerun = desk.checks.run(desk.sha, "tests", "QUEUED")
    assert desk.look().outcome == NO_CHECKS
    rerun.state = "SUCCESS"
    assert desk.look().outcome == "clean"


def test_a_pass_on_one_event_does_not_hide_a_failure_on_another(desk):
    desk.checks.require("tests")
    desk.checks.run(desk.sha, "tests", "FAILURE", event="pull_request")
    desk.checks.run(desk.sha, "tests", "SUCCESS", event="push")
    assert desk.start().settle().outcome == "fix"


def test_a_required_check_that_vanishes_after_a_push_is_awaited(desk):
    desk.checks.require("tests")
    desk.checks.run(desk.sha, "tests", "FAILURE")
    desk.start().checks.requirements.clear()
    desk.finish_round({}, {"app.py": "fixed\n"}).review()
    assert desk.look().outcome == NO_CHECKS


def test_optional_failures_are_reported_and_do_not_block(desk):
    desk.checks.require("tests")
    desk.checks.run(desk.sha, "tests")
    desk.checks.status(desk.sha, "coverage", "FAILURE")
    desk.start().review()
    assert desk.look().outcome == "clean"
    assert "Optional checks that fail: coverage." in desk.run.delivery.content


def fail_checks(desk, count=1):
    for number in range(count):
        desk.checks.require(f"job {number}")
        desk.checks.run(desk.sha, f"job {number}", "FAILURE")


def add_checks(desk, count):
    for number in range(count):
        desk.checks.status(desk.sha, f"job {number}")


def forbid_checks(desk):
    desk.checks.run(desk.sha, "tests")
    desk.checks.forbidden = True


def retarget(desk):
    desk.repo.commit("release", {"VERSION": "1"})
    desk.pull.base = "release"


def talk_at_length(desk):
    thread = desk.pull.add_thread(BOT, "One.")
    for _ in range(50):
        thread.reply(BOT, "More.")


def leave_no_time_for_a_round(desk):
    fail_checks(desk)
    desk.change(deadline_at=timezone.now() + timedelta(seconds=200))


@pytest.mark.parametrize(
    ("reason", "happen"),
    [
        ("closed_or_merged", lambda desk: desk.pull.close(merged=True)),
        ("closed_or_merged", lambda desk: desk.repo.delete_branch("topic")),
        ("head_moved", lambda desk: desk.repo.commit("topic", {"theirs.txt": "x"})),
        ("head_moved", retarget),
        ("skipped_threads", lambda desk: desk.pull.add_thread("stranger", "Do this.")),
        ("skipped_threads", lambda desk: desk.pull.add_thread(None, "Gone.")),
        ("skipped_threads", lambda desk: desk.pull.add_thread(BOT, "Hm.").reply("stranger", "No.")),
        ("skipped_threads", talk_at_length),
        ("startup_failure", lambda desk: desk.checks.fail_to_start(desk.sha)),
        ("check_read_failed", forbid_checks),
        ("check_read_failed", lambda desk: add_checks(desk, 1001)),
        ("check_read_failed", lambda desk: desk.github.revoke(desk.token)),
        ("bounds_exceeded", lambda desk: fail_checks(desk, 21)),
        ("budget_exhausted", leave_no_time_for_a_round),
        ("superseded", lambda desk: continue_run(desk.owner, desk.run, {"task": "Do more."})),
    ],
)
def test_it_stops_with_a_reason_and_keeps_the_pull_request_and_the_counters(desk, reason, happen):
    desk.start().review()
    happen(desk)

    assert (desk.look().outcome, desk.run.status) == (reason, "partial")
    delivery = desk.run.delivery
    assert (delivery.pr_url, delivery.branch) == (desk.pull.html_url, "topic")
    assert (delivery.rounds, delivery.commits_pushed, delivery.threads_resolved) == (0, 0, 0)
    assert not (reason == "skipped_threads" and delivery.threads_clean)
    assert not (reason == "check_read_failed" and delivery.checks_green)


def test_a_new_commit_on_the_base_is_no_reason_to_stop(desk):
    desk.start().repo.commit("main", {"other.txt": "x"})
    assert desk.look().outcome == NO_REVIEW


def test_a_fork_and_a_closed_pull_request_are_left_untouched(desk):
    fork = open_pull(desk.repo, "theirs", fork=True, draft=True)
    assert desk.start(pullNumber=fork.number).outcome == "fork_pr"
    desk.pull.close()
    assert desk.start().outcome == "closed_or_merged"
    assert (fork.draft, fork.comments, desk.pull.comments) == (True, [], [])
    assert desk.start(pullNumber=99).outcome == "pr_not_found"


def test_a_mention_that_is_refused_is_a_startup_failure(desk):
    desk.github.inject("POST", "/comments$", status=403, token=desk.token)
    assert desk.start().outcome == "startup_failure"


def test_at_the_deadline_the_reason_is_what_was_awaited(desk):
    assert desk.start().run_out_of_time().outcome == "awaiting_review"
    desk.checks.require("tests")
    assert desk.start().run_out_of_time().outcome == "awaiting_checks"
    assert (desk.run.status, desk.run.error) == ("partial", None)


@pytest.mark.parametrize(
    "fault", [{"status": 502}, {"drop": True}, {"reply": {"errors": [{"message": "Timeout."}]}}]
)
def test_a_passing_error_is_retried_until_the_deadline(desk, fault):
    desk.start().review()
    spoiled = desk.spoil(times=12, **fault)
    while spoiled.hits < 12:
        assert desk.look().outcome == "waiting: GitHub"
    assert desk.look().outcome == "clean"

    desk.start().spoil(times=None, **fault)
    assert desk.run_out_of_time().outcome == "check_read_failed"


def test_a_passing_error_at_the_very_start_is_retried_too(desk):
    spoiled = desk.github.inject("GET", "/pulls/1$", status=503, times=12, token=desk.token)
    desk.queue()
    while spoiled.hits < 12:
        assert desk.look().run.status == "waiting"
    assert desk.look().outcome == NO_REVIEW


def test_polling_backs_off_while_nothing_changes(desk):
    desk.start().settle()
    for _ in range(8):
        desk.look()
    assert 250 < desk.seconds_to_next_look <= 300
    desk.checks.run(desk.sha, "lint", "QUEUED")
    assert desk.look().seconds_to_next_look <= 30


def test_runs_on_one_account_share_half_of_its_budget(desk):
    quota = desk.github.quota(desk.login, "graphql")
    quota.limit = 100
    for number in range(4):
        desk.start(pullNumber=open_pull(desk.repo, f"topic-{number}").number)
    assert quota.used == 4
    assert 40 < 4 * 3600 / desk.seconds_to_next_look <= 50


def test_a_rate_limit_is_obeyed_even_when_the_run_is_woken(desk):
    desk.start().github.quota(desk.login, "graphql").used = 5000
    assert desk.look().seconds_to_next_look > 3000
    asked = len(desk.github.requests)
    desk.look()
    assert all(request.token != desk.token for request in desk.github.requests[asked:])
