"""The operator's `.env`, as people and their editors write it."""

import pytest

from pullsmith import environment
from pullsmith.errors import OperatorError

SECRET = "sk-hunter2"


def read(tmp_path, content):
    (tmp_path / ".env").write_bytes(content if isinstance(content, bytes) else content.encode())
    return environment.read_file(tmp_path / ".env")


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("NAME = /big/disk", "/big/disk"),
        ("  \tNAME=/big/disk", "/big/disk"),
        ("\ufeffNAME=/big/disk", "/big/disk"),
        ("NAME=/big/disk  # the big disk", "/big/disk"),
        ('export NAME="/big disk" # quoted', "/big disk"),
        ("# NAME=old\n\nNAME=first\nNAME=last", "last"),
        ("NAME=  # not yet", ""),
        ("NAME=pass#word=${HOME}$x", "pass#word=${HOME}$x"),
        ("NAME='a # b'", "a # b"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_variable_is_read_in_silence(tmp_path, capfd, caplog, line, value, line_end):
    content = f"{line}\nNEXT=1\n".replace("\n", line_end)

    assert read(tmp_path, content) == {"NAME": value, "NEXT": "1"}
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


@pytest.mark.parametrize("line", [f'KEY="{SECRET}', f"KEY {SECRET}", SECRET, f"KEY={SECRET}\0"])
def test_a_broken_line_stops_the_start_and_is_named_by_its_number(tmp_path, line):
    with pytest.raises(OperatorError, match="Line 4 of") as refusal:
        read(tmp_path, f"FIRST=1\n\n\n{line}\nLAST=1\n")

    assert SECRET not in str(refusal.value)


def test_a_file_in_another_encoding_is_refused(tmp_path):
    with pytest.raises(OperatorError, match="Save it as UTF-8"):
        read(tmp_path, "NAME=value".encode("utf-16"))


@pytest.mark.parametrize(
    "ask",
    [
        environment.flag,
        environment.origin,
        environment.database,
        lambda name: environment.number(name, 1),
        lambda name: environment.networks(name, ""),
        lambda name: environment.choices(name, among=["e2b"], default=""),
    ],
)
def test_a_wrong_value_is_not_shown(monkeypatch, ask):
    monkeypatch.setenv("PULLSMITH_WRONG", SECRET)

    with pytest.raises(OperatorError, match="PULLSMITH_WRONG") as refusal:
        ask("PULLSMITH_WRONG")

    assert SECRET not in str(refusal.value)
