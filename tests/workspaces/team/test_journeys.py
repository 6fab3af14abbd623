import json
import os
import subprocess
import sys

import pytest
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.test.testcases import LiveServerThread
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from pullsmith_demo.model import say
from tests.support.browser import watched_page
from tests.support.team import PASSWORD, eventually, make_member, make_owner, unique
from tests.views.pages.test_socket import open_socket
from tests.workspaces.team.people import code_for, invited


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_colleague_is_invited_signs_up_and_sees_the_workspace(browser, page, visit, team):
    email = f"{unique('colleague')}@example.com"
    visit("/members")
    page.get_by_role("link", name="Invite").click()
    page.get_by_label("Email").fill(email)
    page.get_by_label("Role").select_option("Viewer")
    press(page, "Send invitation")

    with watched_page(browser) as theirs:
        theirs.goto(page.locator("#link").inner_text())
        theirs.get_by_label("Password").fill(PASSWORD)
        press(theirs, "Create account")
        theirs.get_by_role("link", name="Members", exact=True).click()
        expect(theirs.get_by_title("Switch workspace")).to_have_text(team.workspace.name)
        expect(theirs.get_by_role("listitem").filter(has_text=email)).to_contain_text("Viewer")

    page.get_by_role("link", name="Done").click()
    expect(page.get_by_label(f"Role of {email}", exact=True)).to_have_value("viewer")
    expect(page.get_by_text("No open invitations")).to_be_visible()


def test_removal_closes_a_members_socket_and_revoking_ends_a_stream(
    browser, page, visit, team, gate
):
    run, member = team.start(gate.before(say("Done."))), make_member(team.workspace, "member")
    token, sockets = team.post("/tokens", {"name": "Watcher"})["token"], []
    page.on("dialog", lambda dialog: dialog.accept())
    visit("/members")
    # Not a watched page: once its socket has closed, it is rightly refused whatever it asks for.
    with browser.new_context() as context, team.client(token) as watcher:
        theirs = context.new_page()
        theirs.on("websocket", lambda socket: sockets.append(socket))
        visit(run.path, theirs, member.user)
        eventually(lambda: theirs.title() and sockets)
        accept = {"Accept": "text/event-stream"}
        with watcher.stream("GET", f"{run.path}/events", headers=accept) as stream:
            assert stream.status_code == 200
            assert not sockets[0].is_closed()

            press(page, f"Remove {member.email}")
            page.get_by_role("link", name="API tokens").click()
            press(page, "Revoke Watcher")

            stream.read()
        eventually(lambda: theirs.title() is not None and sockets[0].is_closed())

    assert run.refresh().status == "running"


def test_the_command_runs_a_block_with_a_limited_token(team):
    script = team.script(say("Nothing to do."))
    settings = {"repo": team.repo.full_name, "modelCredential": script.credential}
    block = team.post("/blocks", {"name": "Fix", "settings": settings | {"task": "<start.input>"}})
    token = team.post("/tokens", {"name": "CI", "blockIds": [block["id"]]})["token"]
    env = {"PULLSMITH_URL": team.server.url, "PULLSMITH_WORKSPACE": team.slug, "HOME": os.devnull}
    command = [sys.executable, "-P", "-m", "pullsmith", "run", "Fix", "--input", "Look", "--json"]

    run = json.loads(subprocess.check_output(command, env=env | {"PULLSMITH_TOKEN": token}))

    assert run["status"] == "succeeded"
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(team, f"/runs/{run['id']}", {"Authorization": f"Bearer {token}"}).recv()


@pytest.fixture
def site(committed, identity, quick_passwords):
    """Pages from this process, which has the providers that the shared server has not."""
    thread = LiveServerThread("127.0.0.1", StaticFilesHandler)
    thread.start()
    thread.is_ready.wait()
    yield f"http://127.0.0.1:{thread.port}"
    thread.terminate()


def test_single_sign_on_and_two_factor_work_under_the_content_policy(page, site, identity):
    owner = make_owner()
    email, path = invited(owner)
    identity.vouch_for(email)
    page.goto(site + path)
    press(page, "Continue with single sign-on")
    page.wait_for_url(f"{site}/w/{owner.workspace.slug}")

    page.goto(f"{site}/account")
    page.get_by_role("link", name="Turn on").click()
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    press(page, "Set password")
    page.get_by_role("link", name="Turn on").click()
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Confirm")
    expect(page.locator(".qr path")).to_be_visible()
    page.get_by_label("Authenticator code").fill(code_for(page.locator("#key").inner_text()))
    press(page, "Turn on")
    recovery_code = page.locator("#codes").inner_text().split()[0]

    page.context.clear_cookies()
    page.goto(f"{site}/login")
    press(page, "Continue with single sign-on")
    page.get_by_label("Code").fill(recovery_code)
    press(page, "Sign in")
    page.wait_for_url(f"{site}/w/{owner.workspace.slug}")
