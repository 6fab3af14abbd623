"""Every way into the product, found by asking Django, django-ninja and Channels."""

from django.test import RequestFactory
from django.urls import URLResolver, get_resolver

from runs.consumers import websocket_urlpatterns

SOCKET = "SOCKET"


def all_routes(urlconf=None):
    """As (method, pattern). The method is None where the view alone knows which it takes."""
    routes = {(SOCKET, pattern) for pattern, _ in _walk(websocket_urlpatterns)}
    for pattern, entry in _walk(get_resolver(urlconf).url_patterns):
        routes |= {(method, pattern) for method in _operations(pattern, entry.callback) or [None]}
    return routes


def names_of_several_pages():
    """`{% url %}` silently takes the last page of a name."""
    views = {}
    for pattern, entry in _walk(get_resolver().url_patterns):
        if entry.name and not pattern.startswith(("/admin/", "/api/")):
            views.setdefault(entry.name, set()).add(entry.callback)
    return {name for name in views if len(views[name]) > 1}


def without_a_rule(routes, rules):
    ruled = {*rules, *((None, pattern) for method, pattern in rules if method != SOCKET)}
    return routes - ruled


def without_a_route(rules, routes):
    return {
        (method, pattern)
        for method, pattern in rules
        if (method, pattern) not in routes and (method == SOCKET or (None, pattern) not in routes)
    }


def _walk(patterns, prefix="/"):
    for entry in patterns:
        path = prefix + str(entry.pattern).removeprefix("^").removesuffix("$")
        if isinstance(entry, URLResolver):
            yield from _walk(entry.url_patterns, path)
        else:
            yield path, entry


def _operations(pattern, view):
    """An API route lists its methods when it refuses one, even those that OpenAPI leaves out."""
    if not pattern.startswith("/api/"):
        return []
    allowed = view(RequestFactory().trace("/")).get("Allow")
    return allowed.split(", ") if allowed else []
