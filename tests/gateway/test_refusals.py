"""The model endpoint does plain inference with the run's own model, and nothing else."""

import json
import shlex

import pytest

from pullsmith_runner.jail.layout import MODEL_URL
from runs.agent import catalog
from runs.gateway import inspection
from runs.gateway.dialects import ANTHROPIC, CHAT, DIALECTS, GOOGLE, MISTRAL, RESPONSES
from runs.models.records import ModelSpec
from tests.support.scripts import DONE, bash

SPEC = ModelSpec(id="ours")
REMOTE = "https://example.com/a.png"
INLINE = "data:image/png;base64,aW1hZ2U="
REMOTE_SCHEMA = {"properties": {"a": {"anyOf": [{"$ref": REMOTE}]}}}


def part(**fields):
    return {"messages": [{"role": "user", "content": [fields]}]}


def item(**fields):
    return {"input": [fields]}


def google_part(**fields):
    return {"contents": [{"parts": [fields]}]}


def admit(dialect, fields, path=None):
    body = ({} if dialect is GOOGLE else {"model": "ours", "stream": True}) | fields
    inspection.admit(dialect, SPEC, path or dialect.path_for("ours"), body)
    return body


CHAT_LIKE = [
    {"tools": [{"type": "web_search"}]},
    {"tools": [{"name": "search", "Type": "web_search"}]},
    {"tools": [{"type": "function", "function": {"name": "a", "parameters": REMOTE_SCHEMA}}]},
    {"web_search_options": {}},
    {"models": ["another"]},
    {"n": 8},
    {"chat_template_kwargs": {"chat_template": "{{ 1 }}"}},
    part(type="image_url", image_url={"url": REMOTE}),
    part(type="image_url", image_url=REMOTE),
    part(type="image_url", image_url=[REMOTE]),
    part(type="image_url", image_url={"url": REMOTE, "URL": INLINE}),
    part(type="image_url", image_url={"url": "data:application/pdf;base64,AAAA"}),
    part(type="input_audio", input_audio=REMOTE),
    part(type="document_url", document_url=REMOTE),
    part(type="file", file={"file_id": "file-1"}),
    part(video_url={"url": REMOTE}),
    part(type="text", parameters={"image_url": REMOTE}),
    {"messages": [{"role": "assistant", "audio": {"id": "audio_1"}}]},
]
REFUSED = {
    "anthropic-messages": [
        {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]},
        {"mcp_servers": [{"url": REMOTE}]},
        {"container": "container_1"},
        {"thread": {"type": "continue"}},
        {"fallbacks": [{"model": "another"}]},
        part(type="image", source={"type": "url", "url": REMOTE}),
        part(type="image", source={"type": "file", "file_id": "file_1"}),
        part(type="document", source={"type": "base64", "data": "AAAA"}),
        part(type="server_tool_use", name="web_fetch", input={"url": REMOTE}),
        part(type="tool_result", content=[{"type": "image", "source": {"url": REMOTE}}]),
        part(type="tool_addition", tool={"definition": {"type": "web_search_1", "name": "a"}}),
        part(type="text", text="a", cache_control={"type": "ephemeral", "ttl": "1h"}),
    ],
    "openai-responses": [
        {"tools": [{"type": "mcp", "name": "a", "server_url": REMOTE}]},
        {"tool_choice": {"type": "web_search_preview"}},
        {"previous_response_id": "resp_1"},
        {"prompt": {"id": "pmpt_1"}},
        {"background": True},
        {"service_tier": "priority"},
        {"prompt_cache_options": {"comparison_response_id": "resp_1"}},
        {"prompt_cache_options": {"ttl": "12h"}},
        item(id="msg_1"),
        item(id="msg_1", role="user"),
        item(id="msg_1", type="message"),
        item(id="msg_1", type="item_reference", content=""),
        item(id="ig_1", type="image_generation_call"),
        item(type="mcp_approval_response", approval_request_id="mcpr_1", approve=True),
        item(type="additional_tools", tools=[{"type": "web_search"}]),
        item(role="user", content=[{"type": "input_image", "image_url": REMOTE}]),
        item(role="user", content=[{"type": "input_image", "file_id": "file-1"}]),
        item(type="function_call_output", output=[{"type": "input_file", "file_url": REMOTE}]),
    ],
    "openai-completions": CHAT_LIKE,
    "mistral-conversations": CHAT_LIKE,
    "google-generative-ai": [
        {"tools": [{"googleSearch": {}}]},
        {"tools": {"functionDeclarations": [], "url_context": {}}},
        {"cachedContent": "cachedContents/1"},
        {"generationConfig": {"candidateCount": 8}},
        {"generationConfig": {"max_output_tokens": 100_000}},
        google_part(fileData={"fileUri": REMOTE}),
        google_part(file_data={"file_uri": REMOTE}),
        google_part(inlineData={"mimeType": "application/pdf", "data": "AAAA"}),
        google_part(executableCode={"code": "1"}),
        google_part(functionResponse={"parts": [{"fileData": {"fileUri": REMOTE}}]}),
    ],
}


@pytest.mark.parametrize(
    ("api", "fields"), [(api, fields) for api in REFUSED for fields in REFUSED[api]], ids=str
)
def test_it_refuses_provider_tools_remote_addresses_and_stored_objects(api, fields):
    with pytest.raises(inspection.NotAllowed):
        admit(DIALECTS[api], fields)


@pytest.mark.parametrize("api", DIALECTS)
@pytest.mark.parametrize(
    "path", ["/v1/files", "/v1/messages/batches", "/models/another:streamGenerateContent"]
)
def test_it_refuses_any_other_path(api, path):
    assert admit(DIALECTS[api], {}) is not None
    with pytest.raises(inspection.NotAllowed, match="only for inference"):
        admit(DIALECTS[api], {}, path)


@pytest.mark.parametrize("dialect", [ANTHROPIC, RESPONSES, CHAT, MISTRAL])
@pytest.mark.parametrize("fields", [{"model": "another"}, {"stream": False}, {"stream": 1}])
def test_it_refuses_another_model_and_a_call_that_does_not_stream(dialect, fields):
    with pytest.raises(inspection.NotAllowed, match="own model"):
        admit(dialect, fields)


def test_it_refuses_endless_nesting():
    with pytest.raises(inspection.NotAllowed, match="nested"):
        admit(CHAT, {"messages": json.loads('{"a":' * 200 + "1" + "}" * 200)})


def test_nothing_is_stored_at_the_provider_and_usage_is_always_asked_for():
    body = admit(CHAT, {"store": True, "stream_options": {"include_usage": False}})

    assert (body["store"], body["stream_options"]) == (False, {"include_usage": True})
    assert admit(RESPONSES, {})["store"] is False


def test_reasoning_that_only_names_a_stored_item_is_dropped():
    assert admit(RESPONSES, item(type="reasoning", id="rs_1", summary=[]))["input"] == []


def test_betas_that_pi_does_not_use_are_dropped():
    asked = {"anthropic-beta": "mcp-client-2025-04-04, interleaved-thinking-2025-05-14"}

    assert ANTHROPIC.headers("key", asked)["anthropic-beta"] == "interleaved-thinking-2025-05-14"


def test_the_output_limit_cannot_be_moved_to_a_field_that_the_provider_ignores():
    body = {"max_completion_tokens": 100}

    CHAT.set_output_limit(body, catalog.builtin("deepseek", "deepseek-flash"), 100)

    assert body == {"max_tokens": 100}


def test_the_agents_shell_gets_the_same_refusals_and_the_provider_sees_none_of_them(team):
    plain = {"model": "claude-sonnet-4-6", "stream": True, "max_tokens": 9, "messages": []}
    changes = [{"model": "claude-opus-4-6"}, {"stream": False}, *REFUSED["anthropic-messages"]]
    attempts = [("/v1/files", plain), *(("/v1/messages", plain | change) for change in changes)]
    curls = [
        f"curl -s -o /dev/null -w '%{{http_code}} ' -d {shlex.quote(json.dumps(body))} "
        f"{MODEL_URL}{path}"
        for path, body in attempts
    ]

    run = team.run(bash("; ".join(curls)), DONE)

    assert run.status == "succeeded", run
    assert len(run.script.requests) == run.outputs["modelCalls"] == 2
    assert run.script.requests[1].tool_results[0].split() == ["403"] * len(attempts)
