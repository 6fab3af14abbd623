from tests.access.rule import API, HOME, MEMBER, VIEWER, Rule, admin_rules

_NEW = {"name": "New", "kind": "cron", "cron": "0 9 * * 1"}
_FORM = _NEW | {"target": "blockId:{ours.block.pk}", "timezone": "UTC", "hourlyCap": "5"}
_ADMIN_FORM = _NEW | {"block": "{ours.block.pk}"}
_PAGE = f"{HOME}/triggers/<uuid:id>"

RULES = {
    ("GET", f"{API}/triggers"): Rule(VIEWER),
    ("POST", f"{API}/triggers"): Rule(MEMBER, send=_NEW | {"blockId": "{here.block.pk}"}),
    ("GET", f"{API}/triggers/<id>"): Rule(VIEWER, "trigger"),
    ("PATCH", f"{API}/triggers/<id>"): Rule(MEMBER, "trigger", {"name": "New"}),
    ("DELETE", f"{API}/triggers/<id>"): Rule(MEMBER, "trigger"),
    ("POST", f"{API}/triggers/<id>/fire"): Rule(MEMBER, "trigger"),
    ("GET", f"{API}/triggers/<id>/log"): Rule(VIEWER, "trigger"),
    ("POST", f"{API}/trigger-log/<id>/retry"): Rule(MEMBER, "firing"),
    ("GET", f"{HOME}/triggers"): Rule(VIEWER),
    ("GET", f"{HOME}/triggers/new"): Rule(MEMBER),
    ("POST", f"{HOME}/triggers/new"): Rule(
        MEMBER, send=_FORM, address=f"{HOME}/triggers/new?kind=cron"
    ),
    ("GET", _PAGE): Rule(VIEWER, "trigger"),
    ("GET", f"{_PAGE}/edit"): Rule(MEMBER, "trigger"),
    ("POST", f"{_PAGE}/edit"): Rule(MEMBER, "trigger", _FORM),
    ("POST", f"{_PAGE}/switch"): Rule(MEMBER, "trigger"),
    ("POST", f"{_PAGE}/fire"): Rule(MEMBER, "trigger"),
    ("POST", f"{_PAGE}/delete"): Rule(MEMBER, "trigger"),
    ("POST", f"{HOME}/trigger-log/<uuid:id>/retry"): Rule(MEMBER, "firing"),
    **admin_rules("triggers.trigger", add=_ADMIN_FORM, change=_ADMIN_FORM, delete=True),
}
