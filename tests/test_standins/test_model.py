import json
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import httpx
import pytest

from pullsmith_demo.model import ScriptedModel, call, calls, cut, fail, say, stall
from tests.test_standins.hub import plain_client


class Format(NamedTuple):
    """A request for at most 50 tokens that follows a tool call, and marks of its answer."""

    path: str
    key_header: str
    body: dict
    usage: list
    length_stop: str

    def open(self, client, key, **changes):
        value = f"Bearer {key}" if self.key_header == "Authorization" else key
        headers = {self.key_header: value}
        return client.stream("POST", self.path, headers=headers, json=self.body | changes)

    def post(self, client, key, **changes):
        with self.open(client, key, **changes) as response:
            response.read()
            return response


USER = {"role": "user", "content": "Go"}
ANTHROPIC = Format(
    "/prefix/v1/messages?beta=true",
    "x-api-key",
    {
        "model": "m",
        "stream": True,
        "max_tokens": 50,
        "system": [{"type": "text", "text": "Rules"}],
        "tools": [{"name": "bash"}],
        "messages": [
            USER,
            {"role": "assistant", "content": [{"type": "tool_use"}]},
            {"role": "user", "content": [{"type": "tool_result", "content": "ok"}]},
        ],
    },
    ['"input_tokens":100,', '"cache_read_input_tokens":40', '"cache_creation_input_tokens":7'],
    '"stop_reason":"max_tokens"',
)
RESPONSES = Format(
    "/prefix/responses",
    "Authorization",
    {
        "model": "m",
        "stream": True,
        "max_output_tokens": 50,
        "tools": [{"type": "function", "name": "bash"}],
        "input": [
            {"role": "developer", "content": "Rules"},
            USER,
            {"type": "function_call"},
            {"type": "function_call_output", "output": "ok"},
        ],
    },
    ['"input_tokens":147,', '"cached_tokens":40', '"total_tokens":167'],
    '"reason":"max_output_tokens"',
)
COMPLETIONS = Format(
    "/prefix/chat/completions",
    "Authorization",
    {
        "model": "m",
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_completion_tokens": 50,
        "tools": [{"type": "function", "function": {"name": "bash"}}],
        "messages": [
            {"role": "system", "content": "Rules"},
            USER,
            {"role": "assistant", "content": None},
            {"role": "tool", "content": "ok"},
        ],
    },
    ['"prompt_tokens":147,', '"cached_tokens":40', '"total_tokens":167'],
    '"finish_reason":"length"',
)
GOOGLE = Format(
    "/prefix/models/m:streamGenerateContent?alt=sse",
    "x-goog-api-key",
    {
        "generationConfig": {"maxOutputTokens": 50},
        "systemInstruction": {"parts": [{"text": "Rules"}]},
        "tools": [{"functionDeclarations": [{"name": "bash"}]}],
        "contents": [
            {"role": "user", "parts": [{"text": "Go"}]},
            {"role": "model", "parts": [{"functionCall": {}}]},
            {"role": "user", "parts": [{"functionResponse": {"response": {"output": "ok"}}}]},
        ],
    },
    ['"promptTokenCount":147,', '"cachedContentTokenCount":40', '"candidatesTokenCount":18'],
    '"finishReason":"MAX_TOKENS"',
)
every_format = pytest.mark.parametrize(
    "wire", [ANTHROPIC, RESPONSES, COMPLETIONS, GOOGLE], ids=lambda wire: wire.path
)


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def client(model):
    with plain_client(model.url) as client:
        yield client


@every_format
def test_requests_read_the_same_in_every_format(model, client, wire):
    script = model.script(say("Hello"))
    wire.post(client, script.key)
    [request] = script.requests
    assert (request.model, request.system, request.max_output_tokens) == ("m", "Rules", 50)
    assert request.messages == [("user", "Go"), ("assistant", ""), ("tool", "ok")]
    assert (request.tools, request.tool_results) == (["bash"], ["ok"])
    assert json.loads(request.raw) == request.body == wire.body


@every_format
def test_usage_follows_each_providers_convention(model, client, wire):
    reply = calls(call("bash", command="ls"), call("read", tool_name="x"), text="Looking")
    counts = {"input_tokens": 100, "cached_tokens": 40, "cache_write_tokens": 7}
    script = model.script(reply.but(thinking="Let me see", output_tokens=20, **counts))
    text = wire.post(client, script.key).text
    assert [mark for mark in wire.usage if mark not in text] == []


@every_format
def test_output_stops_at_the_requests_limit(model, client, wire):
    script = model.script(say("word " * 40 + "beyond"))
    text = wire.post(client, script.key).text
    assert wire.length_stop in text
    assert "beyond" not in text


@every_format
def test_only_a_known_key_in_the_providers_own_header_is_admitted(model, client, wire):
    key = model.script(then=say("Hello")).key
    assert wire.post(client, "unknown").status_code == 401
    assert wire._replace(key_header="api-key").post(client, key).status_code == 401


@every_format
def test_a_cut_reply_breaks_off_half_way(model, client, wire):
    script, received = model.script(cut("alpha beta gamma omega")), []
    with wire.open(client, script.key) as response, pytest.raises(httpx.RemoteProtocolError):
        received.extend(response.iter_text())
    assert "beta" in "".join(received)
    assert "gamma" not in "".join(received)


def test_a_stalled_reply_stays_silent_until_the_server_closes():
    with ScriptedModel() as model, plain_client(model.url) as client:
        key = model.script(then=stall("alpha omega")).key
        with ANTHROPIC.open(client, key) as response:
            client.timeout = 0.1
            with pytest.raises(httpx.ReadTimeout):
                ANTHROPIC.post(client, key)
            model.close()
            with pytest.raises(httpx.RemoteProtocolError):
                response.read()


def test_chat_completions_report_usage_only_when_asked(model, client):
    script = model.script(say("Hello"))
    assert "usage" not in COMPLETIONS.post(client, script.key, stream_options=None).text


def test_replies_come_in_order_until_the_script_runs_out(model, client):
    script = model.script(fail(529, "Overloaded"), lambda request: say(request.system))
    first, second, third = (ANTHROPIC.post(client, script.key) for _ in range(3))
    assert first.json()["error"] == {"type": "overloaded_error", "message": "Overloaded"}
    assert "Rules" in second.text
    assert (third.status_code, third.json()["error"]["message"]) == (400, "script ran out")


def test_a_held_reply_does_not_hold_up_the_next(model, client):
    release = threading.Event()
    script = model.script(lambda request: release.wait(10) and say("late"), then=say("prompt"))
    with ThreadPoolExecutor() as pool:
        held = pool.submit(ANTHROPIC.post, client, script.key)
        script.wait_for(1)
        assert "prompt" in ANTHROPIC.post(client, script.key).text
        assert not held.done()
        release.set()
    assert "late" in held.result().text


def test_delay_and_pace_slow_a_reply(model, client):
    script = model.script(say("one two three").but(delay=0.05, pace=0.02))
    assert ANTHROPIC.post(client, script.key).elapsed.total_seconds() >= 0.11


def test_the_model_list_checks_a_key_and_uses_no_reply(model, client):
    script = model.script()
    assert client.get("/v1/models", headers={"x-api-key": script.key}).status_code == 200
    assert client.get("/v1/models", headers={"x-api-key": "unknown"}).status_code == 401
    assert script.requests == []
