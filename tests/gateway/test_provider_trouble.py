"""A provider's trouble is a named failure or a retry, never a success or a hang."""

import json
import shlex

from pullsmith_runner.layout import MODEL_URL
from runs.models import ModelCall
from tests.standins.model import cut, fail, say, stall
from tests.support.scripts import DONE, WRITE_NOTES, after, bash

LONG = "word " * 400


def test_a_401_fails_the_run_in_the_providers_words_without_the_key(team):
    def quoting_the_key(request):
        return fail(401, f"Incorrect API key: {request.headers['x-api-key']}")

    run = team.run(WRITE_NOTES, quoting_the_key)

    assert (run.status, run.error["code"]) == ("failed", "provider_unauthorized")
    assert "Incorrect API key: [redacted]" in run.error["message"]
    assert run.outputs["prUrl"] is None
    assert b"NOTES.md" in run.patch()
    calls = list(ModelCall.objects.filter(run=run.id).values())
    assert run.script.key not in f"{run.data} {run.events()} {calls} {team.server.output()}"


def test_a_key_quoted_inside_a_stream_does_not_reach_the_sandbox(team):
    def quoting_the_key(request):
        return say(f"error:{request.headers['x-api-key']}")

    body = {"model": "claude-sonnet-4-6", "stream": True, "max_tokens": 99, "messages": []}
    # Reversed, or the gateway would take the key out of the tool's result as well.
    command = f"curl -s -d {shlex.quote(json.dumps(body))} {MODEL_URL}/v1/messages | rev"

    run = team.run(bash(command), quoting_the_key, DONE)

    assert "error:[redacted]" in run.script.requests[2].tool_results[0][::-1]


def test_a_500_is_free_a_cut_stream_is_charged_and_both_are_retried(team):
    run = team.run(fail(500, "Oops"), WRITE_NOTES, cut(LONG).but(input_tokens=1000), DONE)

    assert run.status == "succeeded", run
    refused, _, broken, _ = ModelCall.objects.filter(run=run.id).order_by("pk")
    assert (refused.cost, refused.failure_code) == (0, "provider_error")
    assert (broken.input_tokens, broken.failure_code) == (1000, "provider_unreachable")
    assert broken.output_tokens >= 200


def test_an_empty_answer_is_a_failure(team):
    run = team.run(WRITE_NOTES, say(""))

    assert (run.status, run.error["code"]) == ("failed", "empty_answer")
    assert run.outputs["prUrl"] is None


def test_stop_works_during_a_stall_and_the_call_is_charged(team):
    run = team.start(stall(LONG).but(input_tokens=1000)).wait_for("text")

    run.stop().wait(30)

    assert run.status == "cancelled"
    assert run.outputs["tokens"]["input"] == 1000
    assert run.outputs["tokens"]["output"] > 1


def test_deleting_the_key_ends_the_run_before_its_next_call(team):
    def delete_the_key():
        credentials = team.api.get("/credentials").json()["items"]
        key = next(each for each in credentials if each["kind"] == "model")
        team.api.delete(f"/credentials/{key['id']}").raise_for_status()

    run = team.run(after(delete_the_key, WRITE_NOTES), DONE)

    assert (run.status, run.error["code"]) == ("failed", "credential_removed")
    assert len(run.script.requests) == 1
    assert b"NOTES.md" in run.patch()


def test_a_stream_that_keeps_stalling_ends_the_run(own_install):
    team = own_install(PULLSMITH_MODEL_IDLE_SECONDS="1")

    run = team.run(then=stall(LONG).but(input_tokens=1000))

    assert (run.status, run.error["code"]) == ("failed", "provider_stalled")
    assert len(run.script.requests) > 1
    assert run.outputs["tokens"]["input"] == 1000 * len(run.script.requests)
