from types import ModuleType

import pytest
from django.http import HttpResponse
from django.urls import path

from pullsmith import urls
from pullsmith.web.api import Api
from runs import consumers
from tests.access import routes
from tests.access.routes import SOCKET, all_routes, without_a_route, without_a_rule
from tests.access.rules import RULES


def site_with(*patterns):
    urlconf = ModuleType("urlconf")
    urlconf.urlpatterns = [*urls.urlpatterns, *patterns]
    return urlconf


@pytest.fixture
def ruled():
    """Stands for a complete table, so that one missing rule fails one test."""
    return all_routes()


def test_every_route_has_a_rule():
    assert without_a_rule(all_routes(), RULES) == set(), "Add a rule to tests/access/rules/."


def test_every_rule_has_a_route():
    assert without_a_route(RULES, all_routes()) == set()


def test_no_two_pages_share_a_name():
    assert routes.names_of_several_pages() == set()


def test_a_new_page_is_noticed(ruled):
    site = site_with(path("export", lambda request: HttpResponse()))

    assert without_a_rule(all_routes(site), ruled) == {(None, "/export")}


def test_a_new_method_of_a_known_api_path_is_noticed_even_if_undocumented(ruled):
    api = Api(urls_namespace="extra", openapi_url=None)
    api.delete("/workspaces/{slug}/runs", include_in_schema=False)(lambda request, slug: None)
    found = all_routes(site_with(path("api/v1/", api.urls)))

    assert without_a_rule(found, ruled) == {("DELETE", "/api/v1/workspaces/<slug>/runs")}


def test_a_new_socket_is_noticed(ruled, monkeypatch):
    patterns = [*consumers.websocket_urlpatterns, path("ws/chat", lambda scope: None)]
    monkeypatch.setattr(routes, "websocket_urlpatterns", patterns)

    assert without_a_rule(all_routes(), ruled) == {(SOCKET, "/ws/chat")}


def test_a_rule_for_a_route_that_is_gone_is_noticed():
    stale = {("GET", "/gone"), ("PUT", "/api/v1/workspaces/<slug>/runs"), (SOCKET, "/login")}

    assert without_a_route(stale, all_routes()) == stale
