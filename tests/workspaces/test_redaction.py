import base64
import html
import json
import shlex
from urllib.parse import quote, quote_plus

import pytest

from tests.workspaces.samples import SECRET, new_signing_key
from workspaces.redaction import Redactor


def test_a_secret_is_redacted_at_any_depth_and_in_keys():
    cleaned = Redactor([SECRET]).clean({SECRET: [{"output": f"key={SECRET};"}, 7]}, 1000)

    assert cleaned == {"[redacted]": [{"output": "key=[redacted];"}, 7]}


def test_cutting_never_leaves_a_piece_of_a_secret():
    for padding in range(150, 260):
        assert SECRET[:6] not in Redactor([SECRET]).clean("x" * padding + SECRET * 20, 400)


def test_a_token_is_redacted_as_git_sends_it():
    header = base64.b64encode(f"x-access-token:{SECRET}".encode()).decode()

    assert Redactor([SECRET]).redact(f"Basic {header}") == "Basic [redacted]"


def test_one_line_of_a_private_key_is_redacted():
    key = new_signing_key()

    assert Redactor([key]).redact(key.splitlines()[2]) == "[redacted]"


def test_a_placeholder_key_is_left_as_the_word_that_it_is():
    assert Redactor(["ollama"]).redact("ollama serve") == "ollama serve"


def test_only_secrets_of_sixteen_characters_hold_work_back():
    assert Redactor(["a" * 16]).finds_secret_in(b"key = " + b"a" * 16)
    assert not Redactor(["a" * 15]).finds_secret_in(b"key = " + b"a" * 16)


AWKWARD = "zq\"x\\7 pä/ß'w<ö>&$rt-zq"


@pytest.mark.parametrize(
    "spell",
    [
        json.dumps,
        lambda secret: json.dumps(secret, ensure_ascii=False),
        lambda secret: json.dumps(json.dumps(secret)),
        lambda secret: json.dumps(secret).replace("/", "\\/"),
        lambda secret: repr(secret.encode()),
        lambda secret: secret.encode().hex(),
        *(repr, quote, quote_plus, html.escape, shlex.quote),
    ],
)
def test_a_secret_is_known_in_its_other_spellings(spell):
    redactor = Redactor([AWKWARD])

    assert redactor.redact(spell(AWKWARD)).strip("b'\"\\") == "[redacted]"
    assert redactor.finds_secret_in(spell(AWKWARD).encode())


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_a_secret_is_known_anywhere_in_base64(encode):
    for padding in range(60):
        encoded = encode(f"{'x' * padding}{AWKWARD}{'y' * 9}".encode()).decode()
        before, after = Redactor([AWKWARD]).redact(encoded).split("[redacted]")

        assert len(before + after) <= (padding + 9) * 4 / 3 + 7


def test_base64_without_a_secret_keeps_its_lines():
    text = base64.encodebytes(bytes(range(256))).decode()

    assert Redactor([SECRET]).redact(text) == text
