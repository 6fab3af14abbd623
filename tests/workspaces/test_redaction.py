import base64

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
