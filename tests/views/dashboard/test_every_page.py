"""Opens in Chromium each page that has an access rule, which every route must have."""

import re
from urllib.parse import urlencode

import pytest
from django.test import Client

from tests.access.rule import ANYONE, NOBODY
from tests.access.rules import FOR_PEOPLE
from tests.support.axe import axe_script, serious_findings
from tests.support.browser import PATIENCE_MS
from tests.support.history import add_events, add_history
from tests.support.in_process import served_pages, session_cookie
from tests.workspaces.samples import furnished_workspace

# Shows that the checks can fail: it logs an error, has no title, is too wide, and is dim when dark.
FAULTY_PAGE = (
    "data:text/html,<html lang=en><script>console.error('Oh')</script>"
    "<style>p { width: 500px; background: white } .dark p { color: silver }</style><p>Words"
)
DESK, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
COLOUR_RULES = ("color-contrast", "link-in-text-block")
SIDEBARS = {"#sidebar", "#nav-sidebar"}  # the same on every page, so checked once
# JSON, and the admin's two pages that are the same for every model: a block's stand for them all.
PASSED_OVER = re.compile(r"/api/v1/workspaces|/admin/(?!runs/block/).*/(history|delete)/$")
# The admin asks for the system's theme only as it loads, and fades from one to the other.
FINISH_DARKENING = """() => {
    document.documentElement.classList.add("dark");
    document.getAnimations().forEach((animation) => animation.cancel());
}"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.mark.timeout(1200)
def test_every_page_is_free_of_errors_and_barriers_and_fits_a_phone(db, client, chromium):
    ours = furnish()
    client.force_login(ours.user)
    pages, session = find_pages(ours, client), session_cookie(client)
    home = f"/w/{ours.workspace.slug}"
    assert {"/login", "/admin/", "/api/v1/docs", home, ours.run.get_absolute_url()} <= set(pages)

    with served_pages() as site, chromium() as browser:
        inspector, cookie = Inspector(browser), session | {"url": site.url}
        assert len(inspector.inspect(FAULTY_PAGE, [])) == 4
        faults = [
            f"{path.replace(home, '~')}: {fault}"
            for path, is_signed_in in pages.items()
            for fault in inspector.inspect(site.url + path, [cookie] if is_signed_in else [])
        ]

    assert not faults, "\n".join(faults)


def furnish():
    ours = furnished_workspace()
    add_history(ours.owner, 6, days=0)
    add_events(ours.run, 5)
    ours.workspace.monthly_budget_usd = 100
    ours.workspace.save()
    ours.user.is_superuser = True
    ours.user.save()
    return ours


def find_pages(ours, client):
    """The addresses that answer with a whole page, and whether one must be signed in for it."""
    pages = {}
    for (method, pattern), rule in FOR_PEOPLE.items():
        if method == "GET" and rule.role != NOBODY and not PASSED_OVER.match(pattern):
            path, is_signed_in = address_of(ours, pattern, rule), rule.role != ANYONE
            reply = (client if is_signed_in else Client()).get(path)
            if reply.status_code == 200 and not reply.streaming and b"<html" in reply.content:
                pages[path] = is_signed_in
    return pages


def address_of(ours, pattern, rule):
    row_id = getattr(ours, rule.row).pk if rule.row else None
    query = {name: str(value).format(ours=ours, theirs=ours) for name, value in rule.send.items()}
    path = rule.address_of(pattern, ours.workspace.slug, row_id)
    return f"{path}?{urlencode(query)}" if query else path


class Inspector:
    def __init__(self, browser):
        self.errors, self.checked = [], set()
        self.page = page = browser.new_page(reduced_motion="reduce")
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(path=axe_script())
        page.route_web_socket("**/ws/**", lambda socket: None)  # WSGI has none: they stay silent
        # The console also reports whatever the content security policy refuses.
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def inspect(self, url, cookies):
        page = self.page
        page.context.clear_cookies()
        page.context.add_cookies(cookies)
        page.set_viewport_size(DESK)
        page.emulate_media(color_scheme="light")
        page.goto(url)
        page.wait_for_selector("main[aria-busy]", state="detached")
        faults = serious_findings(page, leave_out=self.checked)
        page.emulate_media(color_scheme="dark")
        page.evaluate(FINISH_DARKENING)
        in_the_dark = serious_findings(page, only=COLOUR_RULES, leave_out=self.checked)
        faults += [f"dark: {finding}" for finding in in_the_dark]
        self.checked |= {one for one in SIDEBARS - self.checked if page.locator(one).count()}
        page.set_viewport_size(PHONE)
        if pixels := page.evaluate(OVERFLOW):
            faults.append(f"{pixels} px too wide for a phone")
        faults, self.errors = faults + self.errors, []
        return faults
