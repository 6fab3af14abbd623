from tests.triggers.desk import OUTSIDER, PUSHES

REVIEW = {"mode": "review"}
BABYSIT = {"mode": "babysit", "reviewSignal": "none"}


def test_ten_quick_pushes_buy_one_review_of_the_newest_head(any_way):
    any_way.open_pull()
    any_way.repo.pulls[0].created_at = "2020-01-01T00:00:00Z"
    desk = any_way.watch(REVIEW, events=PUSHES)
    heads = [desk.push() for _ in range(10)]

    [run] = desk.work().runs

    assert (run.mode, run.settings.pull_number) == ("review", 1)
    assert [entry.event.head_sha for entry in desk.log if entry.run] == heads[-1:]
    assert desk.reasons == ["A newer push took its place."] * 9 * desk.hears_webhooks
    assert desk.repo.pulls[0].comments == []


def test_a_push_waits_for_the_next(desk):
    desk.watch(REVIEW, events=PUSHES, quietSeconds=30).open_pull()
    desk.deliver(*desk.outbox.pop())

    [entry] = desk.log
    assert round((entry.due_at - entry.created_at).total_seconds()) == 30


def test_a_push_cancels_the_review_of_the_head_before(any_way):
    desk = any_way.watch(REVIEW, events=PUSHES)
    desk.open_pull()
    desk.work()
    head = desk.push()

    assert [run.ending.status for run in desk.work().runs] == ["cancelled", ""]
    assert desk.log[0].reason == f"Cancelled, because the head moved to {head[:7]}."


def test_a_delivery_that_comes_late_does_not_undo_a_newer_one(desk):
    desk.watch(REVIEW, events=PUSHES).open_pull()
    late, head = desk.outbox.pop(), desk.push()
    desk.work().outbox.append(late)

    assert [run.ending.status for run in desk.work().work().work().runs] == [""]
    assert desk.reasons == [f"It has started on the newest commit, {head[:7]}, already."]


def test_a_draft_waits_until_it_is_ready_and_an_outsiders_pull_starts_nothing(any_way):
    desk = any_way.watch(REVIEW, events=PUSHES)
    draft = desk.open_pull(draft=True)
    desk.work().open_pull("theirs", author=OUTSIDER, fork=True)
    assert desk.work().runs == []
    assert desk.reasons == [
        "It is a draft.",
        f"passer-by has no write access to {desk.repo.full_name}.",
    ]

    draft.mark_ready()

    assert len(desk.work().runs) == 1


def test_our_own_push_is_reviewed_but_starts_no_block_that_pushes(desk):
    desk.watch().repo.open_issue(body="@pullsmith")
    [ours] = desk.work().runs
    reviewer = desk.watch(REVIEW, events=PUSHES).trigger
    desk.watch(BABYSIT, events=PUSHES)
    pull = desk.open_pull(author="our-app[bot]")
    # As a run stands when GitHub tells of its push before the run itself has heard back.
    ours.branch_key, ours.progress.identity.login = f"{desk.repo.full_name}:feature", pull.author
    ours.progress.commit = desk.repo.bare.run("cat-file", "commit", pull.head_sha).decode()
    ours.progress.writes["pull"] = ours.created_at
    ours.save()

    assert desk.work().runs == [ours]
    assert desk.reasons[0].startswith("Pullsmith pushed this commit")
    babysitter, desk.trigger = desk.trigger, reviewer
    assert desk.work().runs[-1].mode == "review"

    desk.trigger = babysitter
    desk.push()
    assert desk.work().runs[-1].mode == "babysit"
