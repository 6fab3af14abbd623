from playwright.sync_api import expect

from tests.api.document import operations
from tests.support.browser import chromium, watched_page


def test_the_examples_work(api, keys):
    bodies = {one.path: one.json_body for one in operations() if one.method == "POST"}
    for path in ("/credentials", "/blocks", "/runs", "/skills", "/tokens", "/custom-models"):
        api.create(path, bodies[path]["example"])


def test_the_docs_page_needs_nothing_from_another_host(server):
    requested = []
    with chromium() as browser, watched_page(browser) as page:
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{server.url}/api/v1/docs")
        page.get_by_text("Create run", exact=True).click()
        expect(page.get_by_text("Validate the sign-up form.")).to_be_visible()

    assert [url for url in requested if not url.startswith((server.url, "data:"))] == []
