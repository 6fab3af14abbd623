import pytest

from pullsmith_demo.github import ReviewBot
from tests.modes.babysit.scenes import babysit, counters, mentions, new_pull, replies, work
from tests.support.processes import kill_workers
from tests.support.scripts import DONE, Gate


@pytest.mark.timeout(300)
def test_workers_killed_before_and_after_each_write_of_a_round_repeat_none(team):
    pull, faults = new_pull(team), []
    writes = [
        (rf"{pull.repo.name}\.git/git-receive-pack", ""),
        ("/graphql", "ThreadReply"),
        ("/graphql", "resolveReviewThread"),
        ("/comments$", "mention-1"),
    ]
    for path, body in writes:
        for after in (False, True):
            aim = {"token": team.github_token, "body_regex": body, "after": after, "drop": True}
            faults.append(
                team.github.inject("POST", path, action=lambda: kill_workers(team.server), **aim)
            )
    ReviewBot(pull.repo, ["A defect."])

    run = babysit(team, pull, work(), DONE).wait(280)

    assert counters(run) == ("clean", 1, 1, 1), run
    assert [fault.hits for fault in faults] == [1] * 8
    assert (len(pull.repo.pushes), len(pull.commits())) == (1, 2)
    assert (replies(pull.threads[0]), mentions(pull)) == (["Fixed it."], ["@reviewer"] * 2)


def test_a_push_that_lands_while_git_still_waits_is_not_taken_for_someone_elses(team):
    pull, gate = new_pull(team), Gate()
    team.github.inject("POST", "git-receive-pack", token=team.github_token, after=True, action=gate)
    ReviewBot(pull.repo, ["A defect."])
    run = babysit(team, pull, work(), DONE)
    gate.wait()

    run.wait_for("progress")
    gate.open()

    assert (counters(run.wait()), len(pull.repo.pushes)) == (("clean", 1, 1, 1), 1), run
