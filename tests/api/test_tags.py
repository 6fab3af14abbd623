import pytest

from runs.models import Run
from tests.api.client import problems
from tests.workspaces.samples import TASK

pytestmark = pytest.mark.usefixtures("keys")


def request_for(api, settings, run_input):
    block = api.create("/blocks", {"name": "Tagged", "settings": TASK | settings})
    return {"blockId": block["id"], "input": run_input}


def settings_of(api, request):
    return Run.objects.get(pk=api.create("/runs", request)["id"]).settings


@pytest.mark.parametrize(
    ("task", "run_input", "filled"),
    [
        ("Fix <start.input>", "the form", "Fix the form"),
        ("Fix <start.input>", {"input": "the form"}, "Fix the form"),
        ("Fix <start.issue.title>", {"issue": {"title": "it"}}, "Fix it"),
        ("Fix <start.n> <start.on>", {"n": 0, "on": False}, "Fix 0 false"),
        ("Fix <start.files.1>", {"files": ["a", "ação"]}, "Fix ação"),
        ("Fix <start.a>", {"a": "<start.b>", "b": "no"}, "Fix <start.b>"),
        ("Fix <start.input>", r"\1 \g<0>", r"Fix \1 \g<0>"),
        ("Fix <div> and List<T.Item> if a < b", None, "Fix <div> and List<T.Item> if a < b"),
    ],
)
def test_tags_are_filled_once(api, task, run_input, filled):
    assert settings_of(api, request_for(api, {"task": task}, run_input)).task == filled


def test_a_tag_may_stand_for_a_repository_or_a_number(api):
    tagged = {"repo": "<start.repo>", "maxSteps": "<start.steps>"}
    settings = settings_of(api, request_for(api, tagged, {"repo": "other/site", "steps": 5}))

    assert (settings.repository, settings.max_steps) == ("other/site", 5)


def test_a_missing_value_names_the_setting_and_the_tag(api):
    reply = api.post("/runs", request_for(api, {"prTitle": "<start.title>"}, {"name": "x"}))

    assert "<start.title>" in problems(reply)["prTitle"]


@pytest.mark.parametrize("value", ["two words", "a\0b"])
def test_what_is_filled_in_is_checked(api, value):
    reply = api.post("/runs", request_for(api, {"branchName": "<start.input>"}, value))

    assert set(problems(reply)) == {"branchName"}
