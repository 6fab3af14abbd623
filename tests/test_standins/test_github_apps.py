import time

import jsonschema
import jwt
import pytest

from pullsmith_demo.github.rest import apps
from pullsmith_demo.github.rest.routing import ROUTES, find_route
from tests.test_standins.hub import open_hub
from tests.test_standins.test_github_rest import as_subset


@pytest.fixture
def hub(tmp_path):
    with open_hub(tmp_path) as hub:
        yield hub


def as_app(app, lifetime=60):
    now = int(time.time())
    claims = {"iss": str(app.id), "iat": now, "exp": now + lifetime}
    return {"Authorization": f"Bearer {jwt.encode(claims, app.key, 'RS256')}"}


def test_every_route_of_apps_answers_as_githubs_description_says(hub):
    app = hub.github.apps.codes["code"] = hub.github.apps.add()
    minting = f"/app/installations/{app.install(hub.repo).id}/access_tokens"
    paths = ["/app", "/app/installations", "/repos/acme/shop/installation"]
    responses = [
        *(hub.api.get(path, headers=as_app(app)) for path in paths),
        hub.api.post(minting, json={"repositories": ["shop"]}, headers=as_app(app)),
        hub.api.post("/app-manifests/code/conversions"),
        hub.api.get(f"/users/{app.login}"),
    ]
    routes = [find_route(each.request.method, each.url.path)[0] for each in responses]
    assert set(routes) == {route for route in ROUTES if route.endpoint.__module__ == apps.__name__}
    for route, response in zip(routes, responses, strict=True):
        assert response.status_code == route.operation["status"]
        jsonschema.Draft4Validator(as_subset(route.operation["response"])).validate(response.json())


@pytest.mark.parametrize("lifetime", [-1, 3600])
def test_a_claim_that_has_expired_or_lasts_too_long_is_refused(hub, lifetime):
    assert hub.api.get("/app", headers=as_app(hub.github.apps.add(), lifetime)).status_code == 401
