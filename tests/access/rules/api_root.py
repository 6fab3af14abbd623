from tests.access.rule import ANYONE, API, MEMBER, VIEWER, Rule

RULES = {
    ("GET", "/api/"): Rule(ANYONE, statuses=(404,)),
    ("GET", "/api/v1/"): Rule(ANYONE, statuses=(404,)),
    ("GET", "/api/v1/docs"): Rule(ANYONE),
    ("GET", "/api/v1/openapi.json"): Rule(ANYONE),
    ("GET", f"{API}/me"): Rule(VIEWER),
    ("GET", f"{API}/questions"): Rule(VIEWER),
    ("GET", f"{API}/runs/<id>/settings"): Rule(MEMBER, "run"),
    ("GET", f"{API}/conversations/<id>/runs"): Rule(VIEWER, "conversation"),
    ("GET", f"{API}/workflows/<id>/runs"): Rule(VIEWER, "workflow"),
}
