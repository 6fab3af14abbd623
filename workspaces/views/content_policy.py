"""Pages show text from repositories and agents. Should any get through as HTML, it cannot act."""

from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_STRICT = dict(directive.split(" ", 1) for directive in POLICY.split("; "))

# These are other people's pages. Neither gets inline scripts, or anything from another host.
_ALLOWANCES = {
    "/admin/": {
        "script-src": "'self' 'unsafe-eval'",  # Alpine.js compiles its attributes
        "style-src": "'self' 'unsafe-inline'",
        "img-src": "'self' data:",
        "font-src": "'self'",
    },
    "/api/v1/docs": {"img-src": "'self' data:"},
}


def policy_for(path: str) -> str:
    allowed = next((more for start, more in _ALLOWANCES.items() if path.startswith(start)), {})
    return "; ".join(f"{name} {sources}" for name, sources in (_STRICT | allowed).items())


class ContentPolicyMiddleware(MiddlewareMixin):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        response.headers.setdefault("Content-Security-Policy", policy_for(request.path))
        return response
