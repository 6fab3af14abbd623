import pytest

from runs.models.env_lines import read_lines, write_lines
from tests.api.client import problems
from tests.variables.samples import TOKEN
from tests.workspaces.samples import TASK


def test_lines_are_read_as_a_dotenv_file_is():
    text = '\ufeffA = 1\r\n  export B="x # y"  # why\n\n# C=3\nD=$HOME/${E}\nF="two\nlines"\nG=\n'

    assert read_lines(text) == {
        "A": "1",
        "B": "x # y",
        "D": "$HOME/${E}",
        "F": "two\nlines",
        "G": "",
    }


@pytest.mark.parametrize("value", ["a #b", "#a", '"a', "'a'", "a\\nb", 'a\n"b"\\', "ä=$x", ""])
def test_what_a_form_shows_is_read_back_the_same(value):
    assert read_lines(write_lines({"A": value})) == {"A": value}


@pytest.mark.parametrize("line", [TOKEN, f"{TOKEN}==", f"NPM_TOKEN: {TOKEN}", f'A="{TOKEN}'])
def test_a_faulty_line_is_named_by_its_number_alone(api, line, caplog):
    settings = TASK | {"env": f"A=<start.input>\n\n{line}"}
    reply = api.post("/blocks", {"name": "Faulty", "settings": settings})

    assert problems(reply) == {"env": "Write one NAME=value on each line. Line 3 is not."}
    assert TOKEN not in caplog.text


def test_a_faulty_name_is_not_quoted(api):
    reply = api.post("/runs", TASK | {"env": {f"NPM_TOKEN={TOKEN}": ""}})

    assert problems(reply) == {"env": "Use only letters, digits and _ in the name of variable 1."}
