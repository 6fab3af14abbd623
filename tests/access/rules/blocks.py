from tests.access.rule import API, HOME, MEMBER, VIEWER, Rule, admin_rules

_BLOCK = {"name": "New", "settings": "{{}}"}
_FORM = {"name": "New", "mode": "plan"}
_PAGE = f"{HOME}/blocks/<uuid:id>"

RULES = {
    ("GET", f"{API}/blocks"): Rule(VIEWER),
    ("POST", f"{API}/blocks"): Rule(MEMBER, send={"name": "New", "settings": {}}),
    ("GET", f"{API}/blocks/<id>"): Rule(VIEWER, "block"),
    ("PATCH", f"{API}/blocks/<id>"): Rule(MEMBER, "block", {"name": "New"}),
    ("DELETE", f"{API}/blocks/<id>"): Rule(MEMBER, "block"),
    ("GET", f"{HOME}/blocks"): Rule(VIEWER),
    ("GET", f"{HOME}/blocks/new"): Rule(MEMBER),
    ("POST", f"{HOME}/blocks/new"): Rule(MEMBER, send=_FORM),
    ("GET", _PAGE): Rule(VIEWER, "block"),
    ("POST", f"{_PAGE}/start"): Rule(MEMBER, "block"),
    ("GET", f"{_PAGE}/edit"): Rule(MEMBER, "block"),
    ("POST", f"{_PAGE}/edit"): Rule(MEMBER, "block", _FORM),
    ("GET", f"{_PAGE}/duplicate"): Rule(MEMBER, "block"),
    ("POST", f"{_PAGE}/duplicate"): Rule(MEMBER, "block", _FORM),
    ("POST", f"{_PAGE}/delete"): Rule(MEMBER, "block"),
    ("GET", f"{HOME}/runs/<uuid:id>/save-as-block"): Rule(MEMBER, "run"),
    ("POST", f"{HOME}/runs/<uuid:id>/save-as-block"): Rule(MEMBER, "run", _FORM),
    **admin_rules("runs.block", add=_BLOCK, change=_BLOCK, delete=True),
}
