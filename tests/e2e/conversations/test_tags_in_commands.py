"""Whatever a tag's value is, bash takes it for text."""

import subprocess

import pytest

from runs.actions.tags import fill_tags
from workspaces.errors import Invalid

VALUES = [
    *("", "plain", "two  words", "*", "~", "a,b", "it's", 'say "hi"', "back\\", "ação"),
    *("$(touch ran)", "`touch ran`", "; touch ran", "\ntouch ran\n", "'; touch ran; '"),
    *('"; touch ran; "', "<start.input>"),
]


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("printf '[%s]' <start.input>", "[{}]"),
        ("printf %s 'a <start.input> b'", "a {} b"),
        ('printf %s "a <start.input> b"', "a {} b"),
        ('printf %s "it\'s <start.input>"', "it's {}"),
        ("printf %s '\"<start.input>'", '"{}'),
        ('printf %s "\\"<start.input>"', '"{}'),
        ("printf %s \\'<start.input>", "'{}"),
        ("printf %s '<start.input>'\"<start.input>\"<start.input>", "{0}{0}{0}"),
        ('x=<start.input>; printf %s "$x"', "{}"),
        ('x=1; printf %s $x<start.input> "${x}<start.input>"', "1{0}1{0}"),
        ("printf '[%s]' {x,<start.input>}", "[x][{}]"),
        ("# A comment\nprintf %s 'issue #<start.input>'", "issue #{}"),
    ],
)
def test_a_value_arrives_unchanged_and_runs_nothing(tmp_path, command, printed):
    for value in VALUES:
        filled = fill_tags({"verifyCommand": command}, value)["verifyCommand"]
        done = subprocess.run(["bash", "-c", filled], cwd=tmp_path, capture_output=True, text=True)

        assert (done.stdout, done.stderr) == (printed.format(value), "")
        assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        *("cat <<END\n<start.input>\nEND", "echo `echo <start.input>`", "echo $'<start.input>'"),
        *('echo "$(echo <start.input>)"', "echo \\<start.input>", "echo $<start.input>"),
        *("true # <start.input>", "true;# <start.input>", "# Don't\necho <start.input>"),
        *('echo "${x:-<start.input>}"', "(( <start.input> ))", "echo $[<start.input>]"),
        *("[[ <start.input> -eq 1 ]]", "list[<start.input>]=1"),
    ],
)
def test_a_place_where_quotes_would_not_protect_it_is_refused(command):
    with pytest.raises(Invalid, match="Pass it through `env`"):
        fill_tags({"setupCommand": command}, "x")


def test_a_value_cannot_add_a_variable_to_env_given_as_lines():
    filled = fill_tags({"env": "TITLE=<start.input>\nA=1"}, "x\nBASH_ENV=mine")

    assert filled == {"env": {"TITLE": "x\nBASH_ENV=mine", "A": "1"}}
