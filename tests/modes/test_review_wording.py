"""A suggestion can be committed with one click, so it must be exactly what the model wrote."""

import pytest

from runs.models.review import Finding
from runs.modes.review.wording import comment


@pytest.mark.parametrize(
    ("code", "side", "is_offered"),
    [("x = 1", "RIGHT", True), ("x = 1", "LEFT", False), ("@cache", "RIGHT", False)],
)
def test_a_suggestion_is_offered_only_where_it_would_apply_intact(code, side, is_offered):
    text = comment(Finding(path="a.py", line=1, side=side, body=f"```suggestion\n{code}\n```"))

    assert ("```suggestion" in text) == is_offered
    assert code in text.replace("\u200b", "")
    assert all(line.startswith("```") for line in text.split("\n") if "```" in line)
