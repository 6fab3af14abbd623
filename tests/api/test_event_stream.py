import json
from datetime import UTC, datetime

from pullsmith_demo.model import say
from runs.models import Event


def stream(run, **headers):
    headers = {"Accept": "text/event-stream", **headers}
    with run.team.api.stream("GET", f"{run.path}/events", headers=headers) as reply:
        assert reply.headers["Content-Type"] == "text/event-stream"
        lines = [line for line in reply.iter_lines() if line.startswith("data: ")]
    return [json.loads(line.removeprefix("data: ")) for line in lines]


def test_the_stream_holds_every_event_ends_with_the_run_and_can_be_resumed(team):
    run = team.start(say("Nothing to do."))
    streamed = stream(run)

    assert run.refresh().status == "succeeded"
    assert [event["seq"] for event in streamed] == [event["seq"] for event in run.events()]
    assert stream(run, **{"Last-Event-ID": "2"}) == streamed[2:]

    on_the_second = datetime(2026, 1, 5, 9, tzinfo=UTC)
    Event.objects.filter(run=run.id, seq=1).update(at=on_the_second)
    assert stream(run) == run.events()
    assert run.events()[0]["at"] == "2026-01-05T09:00:00.000Z"
