from tests.access.rule import API, HOME, VIEWER, Rule

RULES = {
    ("GET", f"{API}/models"): Rule(VIEWER),
    ("GET", f"{API}/usage"): Rule(VIEWER),
    ("GET", HOME): Rule(VIEWER),
    ("GET", f"{HOME}/runs"): Rule(VIEWER),
    ("GET", f"{HOME}/usage"): Rule(VIEWER),
}
