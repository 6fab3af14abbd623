from tests.access.rule import ADMIN, API, HOME, SUPERUSER, VIEWER, Rule, admin_rules
from tests.support.team import PASSWORD

_GUEST = {"email": "guest@example.com", "role": "viewer"}

RULES = {
    ("GET", f"{API}/members"): Rule(VIEWER),
    ("POST", f"{API}/members"): Rule(ADMIN, send={"email": "{ours.newcomer.email}"}),
    ("GET", f"{API}/members/<id>"): Rule(VIEWER, "membership"),
    ("PATCH", f"{API}/members/<id>"): Rule(ADMIN, "membership", {"role": "viewer"}),
    ("DELETE", f"{API}/members/<id>"): Rule(ADMIN, "membership"),
    ("GET", f"{API}/invitations"): Rule(ADMIN),
    ("POST", f"{API}/invitations"): Rule(ADMIN, send=_GUEST),
    ("POST", f"{API}/invitations/<id>/resend"): Rule(ADMIN, "invitation"),
    ("DELETE", f"{API}/invitations/<id>"): Rule(ADMIN, "invitation"),
    ("GET", f"{API}/tokens"): Rule(VIEWER),
    ("POST", f"{API}/tokens"): Rule(VIEWER, send={"name": "New"}),
    ("DELETE", f"{API}/tokens/<id>"): Rule(ADMIN, "apitoken"),
    ("GET", f"{HOME}/audit"): Rule(ADMIN),
    ("GET", f"{HOME}/members"): Rule(VIEWER),
    ("POST", f"{HOME}/members/<uuid:id>/role"): Rule(ADMIN, "membership", {"role": "viewer"}),
    ("POST", f"{HOME}/members/<uuid:id>/remove"): Rule(ADMIN, "membership"),
    ("GET", f"{HOME}/members/invite"): Rule(ADMIN),
    ("POST", f"{HOME}/members/invite"): Rule(ADMIN, send=_GUEST),
    ("POST", f"{HOME}/members/invitations/<uuid:id>/resend"): Rule(ADMIN, "invitation"),
    ("POST", f"{HOME}/members/invitations/<uuid:id>/revoke"): Rule(ADMIN, "invitation"),
    ("GET", f"{HOME}/tokens"): Rule(VIEWER),
    ("GET", f"{API}/audit"): Rule(ADMIN),
    ("GET", f"{HOME}/tokens/new"): Rule(VIEWER),
    ("POST", f"{HOME}/tokens/new"): Rule(VIEWER, send={"name": "New"}),
    ("POST", f"{HOME}/tokens/<uuid:id>/revoke"): Rule(ADMIN, "apitoken"),
    **admin_rules("workspaces.apitoken", add={"name": "New"}, delete=True),
    **admin_rules("workspaces.auditentry"),
    **admin_rules("workspaces.invitation", add=_GUEST, delete=True),
    **admin_rules(
        "workspaces.membership",
        add={"email": "{theirs.user.email}", "role": "admin"},
        change={"role": "viewer"},
        delete=True,
    ),
    **admin_rules(
        "workspaces.user",
        role=SUPERUSER,
        add={"email": "new@example.com", "new_password": PASSWORD},
        change={"is_active": "on"},
    ),
}
