"""Finds the endpoint for a request and applies the rules that all endpoints share."""

import contextlib
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote, urlencode

import jsonschema

from pullsmith_demo.github import specs
from pullsmith_demo.github.messages import ARCHIVED, NOT_ACCESSIBLE, Refusal, Request, json_response

PREFIX = "/api/v3"
MAX_BODY_CHARACTERS = 65_536
PARAMETER_PATTERNS = {"branch": ".+", "ref": ".+"} | dict.fromkeys(
    ["pull_number", "issue_number", "job_id"], r"\d+"
)
ROUTES: list["Route"] = []


@dataclass(frozen=True)
class Route:
    method: str
    template: str  # spelled as in GitHub's OpenAPI description
    endpoint: Callable
    for_apps: bool  # it takes no user's token, and sees to its own authentication

    @property
    def name(self):
        return f"{self.method} {self.template}"

    @property
    def operation(self):
        return specs.load(specs.OPENAPI)[self.name]

    def match(self, method, path):
        pattern = re.sub(r"\{(\w+)\}", parameter_pattern, PREFIX + self.template)
        return re.fullmatch(pattern, path) if method == self.method else None


@dataclass(frozen=True)
class Call:
    """What an endpoint is given: an authenticated, authorised and well-formed request."""

    github: object
    request: Request
    login: str
    parameters: dict
    repo: object

    @property
    def pull(self):
        number = self.parameters.get("pull_number") or self.parameters["issue_number"]
        return found(self.repo.find_pull(int(number)))

    def reply(self, data, status=200):
        return json_response(data, status)

    def page(self, items, render):
        query = self.request.query
        size = min(positive(query.get("per_page"), default=30), 100)
        number = positive(query.get("page"), default=1)
        links = self._links(number, last=math.ceil(len(items) / size))
        shown = [render(item) for item in items[(number - 1) * size : number * size]]
        return json_response(shown, headers={"Link": links} if links else None)

    def _links(self, number, last):
        pages = {"prev": number - 1, "first": 1} if number > 1 else {}
        pages |= {"next": number + 1, "last": last} if number < last else {}
        url, query = self.github.url + self.request.path, self.request.query
        return ", ".join(
            f'<{url}?{urlencode(query | {"page": page})}>; rel="{relation}"'
            for relation, page in pages.items()
        )


def route(method, template, for_apps=False):
    def register(endpoint):
        ROUTES.append(Route(method, template, endpoint, for_apps))
        return endpoint

    return register


def handle(github, request, login):
    chosen, parameters = find_route(request.method, request.path)
    needs_grant = "repo" in parameters and not chosen.for_apps
    repo = authorise(github, request, parameters) if needs_grant else None
    if schema := chosen.operation["request"]:
        validate(request.body, schema)
    with repo.lock if repo else contextlib.nullcontext():
        return chosen.endpoint(Call(github, request, login, parameters, repo))


def is_for_apps(request):
    return any(one.for_apps and one.match(request.method, request.path) for one in ROUTES)


def find_route(method, path):
    for candidate in ROUTES:
        if match := candidate.match(method, path):
            return candidate, {name: unquote(value) for name, value in match.groupdict().items()}
    raise Refusal(404, "Not Found")


def parameter_pattern(match):
    return f"(?P<{match[1]}>{PARAMETER_PATTERNS.get(match[1], '[^/]+')})"


def authorise(github, request, parameters):
    repo = found(github.find_repo(parameters["owner"], parameters["repo"], request.token))
    if request.method != "GET" and not repo.allows(request.token, "write"):
        raise Refusal(403, NOT_ACCESSIBLE)
    if request.method != "GET" and repo.archived:
        raise Refusal(403, ARCHIVED)
    return repo


def validate(body, schema):
    if body is None:
        raise Refusal(400, "Problems parsing JSON")
    problems = [error.message for error in jsonschema.Draft4Validator(schema).iter_errors(body)]
    if problems:
        raise Refusal(422, "Invalid request.\n\n" + "\n".join(problems))


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def invalid(resource, *, code="custom", **details):
    return Refusal(422, "Validation Failed", [{"resource": resource, "code": code, **details}])


def check_length(resource, field, text, limit=MAX_BODY_CHARACTERS):
    if len(text) > limit:
        message = f"{field} is too long (maximum is {limit} characters)"
        raise invalid(resource, field=field, message=message)


def positive(text, default):
    return int(text) if text and text.isdecimal() and int(text) > 0 else default
