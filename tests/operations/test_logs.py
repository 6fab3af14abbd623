import json
import logging

import pytest

from pullsmith.logs import Formatter
from runs.log_context import about
from workspaces.credentials.sealing import new_token
from workspaces.redaction import Redactor


def line(message, *, as_json=False, error=None):
    failure = (type(error), error, None) if error else None
    record = logging.LogRecord("runs.x", logging.ERROR, "", 0, "%s", (message,), failure)
    return Formatter(as_json=as_json, host="host-1").format(record)


def test_a_line_names_its_run_and_hides_that_runs_secrets():
    with about("run-1", lambda: Redactor(["Custom-Key-123"])):
        plain = line("Sent Custom-Key-123")
        structured = line("Failed", as_json=True, error=ValueError("bad\nCustom-Key-123"))

    assert plain.endswith("ERROR runs.x run=run-1: Sent [redacted]")
    fields = json.loads(structured)
    assert (fields["run"], fields["host"], fields["message"]) == ("run-1", "host-1", "Failed")
    assert fields["traceback"] == "ValueError: bad\n[redacted]"
    assert "run" not in json.loads(line("Later", as_json=True))


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("postgres://ada:{}@db/app", "hunter2"),
        ("Authorization: Bearer {}", "abcdef.0123456789"),
        ("token {} was refused", "ghp_" + "a1" * 18),
        ("GET /invitations/{}", new_token("inv")[:-1] + "A"),
        ("https://hooks.slack.com/{}", "services/T0/B0/xyz"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "MIIEow"),
        ("the second key is {}", "0f0f0f0f0f0f0f0f"),
    ],
    ids=["url", "bearer", "github", "ours", "slack", "private-key", "setting"],
)
def test_a_secret_is_hidden_outside_any_run(text, secret, monkeypatch):
    monkeypatch.setenv("PULLSMITH_ENCRYPTION_KEYS", "1e1e1e1e1e1e1e1e, 0f0f0f0f0f0f0f0f")
    logged = line(text.format(secret))
    assert secret not in logged
    assert "[redacted]" in logged


def test_ordinary_text_is_left_alone():
    text = (
        "Could not reach http://127.0.0.1:8000/a?b=c@d for run 0b9e6a1c-57de-4a5e-8f6e-2f4d0c1a7b3e"
    )
    assert line(text).endswith(text)
