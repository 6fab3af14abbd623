"""In Chromium: rotating a key in the admin, and creating a GitHub App."""

from playwright.sync_api import expect

from pullsmith_demo.github import Webhook
from pullsmith_demo.model import say
from tests.support.team import unique


def test_a_key_is_rotated_in_the_admin_and_the_next_run_uses_it(page, visit, team):
    leaked = team.add_credential("model", "anthropic", unique("sk-gone"), baseUrl=team.model.url)
    fresh = team.model.script(say("1. Do it."))
    visit("/keys")
    page.get_by_role("button", name=f"Test {leaked['name']}").click()
    expect(page.get_by_text("Anthropic does not accept the key")).to_be_visible()

    page.goto(f"{team.server.url}/admin/workspaces/credential/")
    page.get_by_role("link", name=leaked["name"]).click()
    page.locator("[name=secret]").fill(fresh.key)
    page.get_by_role("button", name="Save and continue editing").click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    assert fresh.key not in page.content()
    page.get_by_role("button", name="Test the stored secret").click()
    expect(page.get_by_text("Anthropic accepts the key")).to_be_visible()

    task = {"mode": "plan", "repo": team.repo.full_name, "task": "Plan it."}
    run = team.follow(team.post("/runs", task)).wait()
    assert (run.status, len(fresh.requests)) == ("succeeded", 1), run


def test_an_app_is_created_from_the_manifest_and_its_deliveries_are_accepted(page, visit, team):
    visit("/keys")
    page.get_by_role("link", name="Add App").click()
    page.get_by_label("Organization").fill("acme")
    page.get_by_label("GitHub can reach this install").check()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Create it on GitHub").click()
    page.get_by_role("link", name="Create GitHub App").click()
    expect(page.get_by_role("heading", name="Install the App")).to_be_visible()

    [app] = [one for one in team.github.apps.all if page.url.startswith(f"{one.html_url}/")]
    app.install(team.repo)
    page.goto(app.manifest["setup_url"])
    page.get_by_role("button", name=f"Test {app.slug}").click()
    expect(page.get_by_text("It is installed on acme.")).to_be_visible()
    hook = Webhook(team.repo, app.manifest["hook_attributes"]["url"], app.webhook_secret)
    assert hook.deliver("ping", {}).is_success
