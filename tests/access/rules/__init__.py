"""Who may use each route. A new route needs a line in one of these modules, or a test fails."""

from tests.access.routes import SOCKET
from tests.access.rule import NOBODY, SIGNATURE, VIEWER, Rule
from tests.access.runner_rules import GATEWAY
from tests.support.discovery import modules_of

SOCKETS = {
    (SOCKET, "/ws/runs/<uuid:id>"): Rule(VIEWER, "run"),
    (SOCKET, "/"): Rule(NOBODY, address="/ws/elsewhere"),
}

HOOKS = {
    ("POST", "/hooks/github/<slug:slug>"): Rule(SIGNATURE),
    ("POST", "/hooks/triggers/<uuid:id>"): Rule(SIGNATURE, "trigger"),
}

FOR_PEOPLE = {
    route: rule for module in modules_of(__name__) for route, rule in module.RULES.items()
}
RULES = FOR_PEOPLE | GATEWAY | SOCKETS | HOOKS
