from tests.access.rule import ADMIN, SUPERUSER, Rule, admin_rules, bulk_rule

_APPS = "workspaces|runs|workflows|triggers|notifications"
_MODEL = {"name": "new", "provider": "openai"}
_WORKSPACE_CHOICES = {"app_label": "runs", "model_name": "block", "field_name": "workspace"}

RULES = {
    ("GET", "/admin/"): Rule(ADMIN),
    ("GET", f"/admin/(?P<app_label>{_APPS})/"): Rule(ADMIN, address="/admin/runs/"),
    ("GET", "/admin/login/"): Rule(ADMIN),
    ("POST", "/admin/logout/"): Rule(ADMIN, writes=False),
    ("GET", "/admin/password_change/"): Rule(ADMIN),
    ("GET", "/admin/password_change/done/"): Rule(ADMIN),
    ("GET", "/admin/jsi18n/"): Rule(ADMIN),
    ("GET", "/admin/search/"): Rule(ADMIN, send={"s": "block", "extended": "1"}),
    ("GET", "/admin/autocomplete/"): Rule(ADMIN, send=_WORKSPACE_CHOICES),
    **admin_rules("workspaces.custommodel", add=_MODEL, change=_MODEL, delete=True),
    **admin_rules(
        "workspaces.workspace", add={"name": "New"}, adds=SUPERUSER, change={"name": "New"}
    ),
    **admin_rules("runs.event"),
    **admin_rules("runs.run"),
    **bulk_rule("runs.run", "stop"),
}
