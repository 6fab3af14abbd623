"""A message that is accepted reaches the agent, exactly once. One that cannot is refused."""

from pullsmith_demo.model import say
from tests.e2e.conversations.talking import CHAT, go_on, home_of, said_by_people, tell, until
from tests.support.scripts import DONE, WRITE_NOTES, Gate, bash


def test_a_message_sent_during_the_setup_is_in_the_first_prompt(team):
    run = team.start(then=DONE, setupCommand=until("go")).wait_for("command")

    assert tell(run, "/quit Use tabs.").status_code == 202
    (home_of(run) / "go").touch()

    assert run.wait().status == "succeeded", run
    [request] = run.script.requests
    assert said_by_people(request).count("/quit Use tabs.") == 1


def test_messages_sent_during_a_tool_call_are_all_in_the_next_request_and_remembered(team):
    run = team.start(bash(f"{until('go')}; sleep 1"), then=DONE, **CHAT).wait_for("tool_call")

    tell(run, "Use tabs.")
    tell(run, "名前は変えないで")
    (home_of(run) / "go").touch()

    assert run.wait().status == "succeeded", run
    heard = [said_by_people(request) for request in run.script.requests]
    assert [(one.count("Use tabs."), one.count("名前")) for one in heard] == [(0, 0), (1, 1)]
    assert "Use tabs." in go_on(run).wait().script.requests[-1].system


def test_a_message_sent_during_the_last_reply_gets_an_answer(team):
    last = Gate()
    run = team.start(last, say("Tabs it is."))
    last.wait()

    tell(run, "Use tabs.")
    last.open()

    assert run.wait().outputs["content"] == "Tabs it is.", run
    assert said_by_people(run.script.requests[-1]).count("Use tabs.") == 1


def test_work_that_a_message_during_verification_causes_is_verified_too(team):
    verify = f"test -e NOTES.md || {until('go')}"
    run = team.start(DONE, WRITE_NOTES, DONE, verifyCommand=verify).wait_for("command")

    tell(run, "Add notes.")
    (home_of(run) / "../../verify/home/go").touch()

    assert run.wait().status == "succeeded", run
    assert "Add notes." in said_by_people(run.script.requests[1])
    assert len(run.events("command_result")) == 2
    assert team.repo.read(run.outputs["branch"], "NOTES.md") == b"Hello\n"


def test_a_message_that_comes_just_too_late_is_refused(team):
    opening = Gate()
    team.github.inject("POST", f"{team.repo.name}/pulls$", action=opening)
    run = team.start(WRITE_NOTES, DONE)
    opening.wait()

    late = tell(run, "One more thing.")
    opening.open()

    assert late.status_code == 409
    assert "Continue the run instead" in late.text
    assert run.wait().events("steering") == []
