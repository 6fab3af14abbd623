from tests.access.rule import ADMIN, API, HOME, MEMBER, VIEWER, Rule, admin_rules, bulk_rule

_NAME = {"name": "New"}
_STEP = {"0-name": "one", "0-blockId": "{ours.block.pk}", "0-concurrency": 1, "0-maxItems": 1}
_FILE = {"format": "pullsmith", "version": 1, "blocks": [{"name": "New", "settings": {}}]}
_CALLBACK = _NAME | {"url": "https://bot.example/new", "secret": "sixteen-characters"}
_FORM = _CALLBACK | {"events": "run.failed"}
_WORKFLOW, _NOTIFIER = f"{HOME}/workflows/<uuid:id>", f"{HOME}/notifiers/<uuid:id>"

RULES = {
    ("GET", f"{API}/workflows"): Rule(VIEWER),
    ("POST", f"{API}/workflows"): Rule(MEMBER, send=_NAME, statuses=(422,), writes=False),
    ("GET", f"{API}/workflows/<id>"): Rule(VIEWER, "workflow"),
    ("PATCH", f"{API}/workflows/<id>"): Rule(MEMBER, "workflow", _NAME),
    ("DELETE", f"{API}/workflows/<id>"): Rule(MEMBER, "workflow"),
    ("POST", f"{API}/workflows/<id>/runs"): Rule(MEMBER, "workflow"),
    ("GET", f"{API}/workflow-runs"): Rule(VIEWER),
    ("GET", f"{API}/workflow-runs/<id>"): Rule(VIEWER, "workflowrun"),
    ("POST", f"{API}/workflow-runs/<id>/stop"): Rule(MEMBER, "workflowrun"),
    ("GET", f"{HOME}/workflows"): Rule(VIEWER),
    ("GET", f"{HOME}/workflows/new"): Rule(MEMBER),
    ("POST", f"{HOME}/workflows/new"): Rule(MEMBER, send=_NAME | _STEP),
    ("GET", _WORKFLOW): Rule(VIEWER, "workflow"),
    ("GET", f"{_WORKFLOW}/edit"): Rule(MEMBER, "workflow"),
    ("POST", f"{_WORKFLOW}/edit"): Rule(MEMBER, "workflow", _NAME | _STEP),
    ("POST", f"{_WORKFLOW}/delete"): Rule(MEMBER, "workflow"),
    ("POST", f"{_WORKFLOW}/start"): Rule(MEMBER, "workflow"),
    ("GET", f"{HOME}/workflows/runs/<uuid:id>"): Rule(VIEWER, "workflowrun"),
    ("POST", f"{HOME}/workflows/runs/<uuid:id>/stop"): Rule(MEMBER, "workflowrun"),
    **admin_rules("workflows.workflow", change=_NAME, delete=True),
    **admin_rules("workflows.workflowrun"),
    **bulk_rule("workflows.workflowrun", "stop"),
    # Export and import
    ("GET", f"{API}/export"): Rule(VIEWER),
    ("POST", f"{API}/import"): Rule(MEMBER, send=_FILE),
    ("GET", f"{API}/ready-made"): Rule(VIEWER),
    ("POST", f"{API}/ready-made"): Rule(MEMBER, send={"id": "fix-issue"}),
    ("GET", f"{HOME}/blocks/export"): Rule(VIEWER),
    ("POST", f"{HOME}/blocks/export"): Rule(VIEWER, writes=False),
    ("GET", f"{HOME}/blocks/import"): Rule(MEMBER),
    ("POST", f"{HOME}/blocks/import"): Rule(
        MEMBER, send={"text": '{{"format": "pullsmith", "version": 1}}'}
    ),
    ("GET", f"{HOME}/blocks/ready-made"): Rule(VIEWER),
    ("POST", f"{HOME}/blocks/ready-made/copy"): Rule(MEMBER, send={"id": "fix-issue"}),
    # Notifiers
    ("GET", f"{API}/notifiers"): Rule(ADMIN),
    ("POST", f"{API}/notifiers"): Rule(ADMIN, send=_CALLBACK | {"kind": "callback"}),
    ("GET", f"{API}/notifiers/<id>"): Rule(ADMIN, "notifier"),
    ("PATCH", f"{API}/notifiers/<id>"): Rule(ADMIN, "notifier", _NAME),
    ("DELETE", f"{API}/notifiers/<id>"): Rule(ADMIN, "notifier"),
    ("POST", f"{API}/notifiers/<id>/test"): Rule(ADMIN, "notifier"),
    ("GET", f"{API}/notifiers/<id>/notifications"): Rule(ADMIN, "notifier"),
    ("POST", f"{API}/notifications/<id>/resend"): Rule(ADMIN, "notification"),
    ("GET", f"{HOME}/notifiers"): Rule(ADMIN),
    ("GET", f"{HOME}/notifiers/new"): Rule(ADMIN),
    ("POST", f"{HOME}/notifiers/new"): Rule(ADMIN, send=_FORM),
    ("GET", _NOTIFIER): Rule(ADMIN, "notifier"),
    ("GET", f"{_NOTIFIER}/edit"): Rule(ADMIN, "notifier"),
    ("POST", f"{_NOTIFIER}/edit"): Rule(ADMIN, "notifier", _FORM),
    ("POST", f"{_NOTIFIER}/delete"): Rule(ADMIN, "notifier"),
    ("POST", f"{_NOTIFIER}/test"): Rule(ADMIN, "notifier"),
    ("POST", f"{HOME}/notifications/<uuid:id>/resend"): Rule(ADMIN, "notification"),
    **admin_rules("notifications.notifier", change=_NAME, delete=True),
}
