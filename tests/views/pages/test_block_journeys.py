"""A block of each mode, built in the editor and run from its page, in Chromium."""

import pytest
from playwright.sync_api import expect

from pullsmith_demo.github import CI, ReviewBot
from pullsmith_demo.model import say
from runs.models import Block
from tests.modes.babysit.scenes import open_pull, replies, work
from tests.modes.reviewing import finding, submit
from tests.support.scripts import DONE, WRITE_NOTES, bash
from tests.views.pages.acting import button, field


@pytest.fixture
def editor(team, visit, page):
    def fill_in(mode, fields):
        visit("/blocks/new")
        field(page, "Name").fill(f"Our {mode}")
        field(page, "Mode").select_option(mode)
        repository = {} if mode == "Local Dev" else {"Repository": team.repo.full_name}
        for label, text in (repository | fields).items():
            field(page, label).fill(text)

    return fill_in


def save_and_run(page, inputs):
    button(page, "Save block").click()
    for label, text in inputs.items():
        expect(button(page, "Start run")).to_be_visible()
        field(page, label).fill(text)
    button(page, "Start run").click()


def expect_success(page):
    expect(page.locator("#summary [data-finished]")).to_be_visible()
    assert page.locator("#summary .status").inner_text() == "Succeeded", page.inner_text("main")


def test_create_pr_with_a_model_found_by_its_name(team, editor, page):
    script = team.script(WRITE_NOTES, DONE)
    editor("Create PR", {"Task": "Write <start.input>.", "Model": "4.5 haiku"})
    options = page.get_by_role("listbox").get_by_role("option")
    expect(options.first).to_contain_text("$1.00 in, $5.00 out")
    chosen = options.first.get_attribute("data-id")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")

    save_and_run(page, {"Input": "the notes"})

    expect_success(page)
    expect(page.get_by_role("link", name="Block: Our Create PR")).to_be_visible()
    assert Block.objects.get(workspace=team.workspace).settings["model"] == chosen
    assert "Write the notes." in script.requests[0].messages[0][1]
    assert team.repo.read(team.repo.pulls[0].head, "NOTES.md") == b"Hello\n"


def test_update_pr_on_a_branch_that_a_tag_names(team, editor, page):
    team.script(WRITE_NOTES, DONE)
    open_pull(team.repo, "topic")
    editor("Update PR", {"Task": "Add notes.", "Target branch": "<start.branch>"})

    save_and_run(page, {"Branch": "topic"})

    expect_success(page)
    assert team.repo.read("topic", "NOTES.md") == b"Hello\n"


def test_review_of_a_pull_request_that_the_block_leaves_open(team, editor, page):
    team.script(submit(finding("app.py", 1, "Wrong greeting.")), DONE)
    pull = open_pull(team.repo)
    editor("Review Code", {})

    save_and_run(page, {"Pull request": pull.html_url})

    expect(page.locator(".added + .findings")).to_contain_text("Wrong greeting.")
    assert len(pull.reviews) == 1


def test_plan(team, editor, page):
    team.script(say("1. Write the notes."))
    editor("Plan", {"Task": "Add notes."})

    save_and_run(page, {})

    expect(page.locator(".plan li")).to_have_text("Write the notes.")


def test_babysit_shows_its_wait_its_round_and_its_end(team, editor, page):
    team.github.quota(team.login, "graphql").limit = 10**6  # or polling would be slowed down
    team.script(work(reply="Counted the **last** item."), DONE)
    CI(team.repo)
    pull = open_pull(team.repo)
    editor("Babysit", {"Pull request": "#1", "Reviewer mentions": "@reviewer"})
    save_and_run(page, {})
    expect(page.locator("#babysit-state")).to_contain_text("Waiting for")

    pull.add_thread("acme", "The total is off by one.")
    ReviewBot(team.repo)

    expect_success(page)
    expect(page.locator("#babysit-state")).to_contain_text("The pull request is clean.")
    for words in ("off by one", "Fixed", "Replied and resolved", "Counted the last item."):
        expect(page.locator(".thread")).to_contain_text(words)
    expect(page.locator(".round h3").last).to_contain_text(team.repo.pushes[-1].new[:7])
    expect(page.locator(".passed-check")).to_be_visible()
    expect(page.locator(".event").last).to_be_in_viewport()
    assert replies(pull.threads[0]) == ["Counted the **last** item."]


def test_local_dev_streams_a_remote_command_and_edits_in_place(team, editor, page, account):
    wait = bash("echo $((6 * 7)) so far; until [ -e go ]; do sleep 0.1; done; rm go")
    team.script(wait, WRITE_NOTES, DONE)
    login = {"Host": account.address, "Password": account.password}
    editor("Local Dev", {"Task": "Add notes.", "Folder on the machine": str(account.repo), **login})

    save_and_run(page, {})

    expect(page.locator(".tool .live")).to_have_text("42 so far")
    (account.repo / "go").touch()
    expect_success(page)
    expect(page.locator(".live")).to_have_count(0)
    expect(page.locator(".diff .added")).to_have_text("Hello")
    assert (account.repo / "NOTES.md").read_text() == "Hello\n"
