"""What a rule says, and what follows from it for each visitor."""

import re
from dataclasses import dataclass, field

# A rule's `role` is the least role in the workspace that is admitted, or one of these.
ANYONE, SIGNED_IN, SUPERUSER, NOBODY, RUNNER = (
    "anyone",
    "signed in",
    "superuser",
    "nobody",
    "runner",
)
SIGNATURE = "signature"  # no person, but whoever signs the body with a secret of the workspace
ROLES = VIEWER, MEMBER, ADMIN, OWNER = "viewer", "member", "admin", "owner"

# Visitors are the roles above, the superuser, and these. The outsider owns another workspace.
STRANGER, OUTSIDER = "stranger", "outsider"

ADMITTED, ASKED_TO_SIGN_IN, FORBIDDEN, NOT_FOUND = "admitted", "asked to sign in", 403, 404

API, HOME = "/api/v1/workspaces/<slug>", "/w/<slug:slug>"


@dataclass(frozen=True)
class Rule:
    role: str
    row: str = ""  # the attribute of `furnished_workspace()` whose id goes into the address
    send: dict = field(default_factory=dict)  # "{ours.block.pk}" and the like are filled in
    address: str = ""  # where the pattern alone does not give one
    statuses: tuple = ()  # error statuses that are a normal answer to someone who is admitted
    writes: bool = True  # whether any method but GET must change something, once admitted

    def address_of(self, pattern, slug, row_id):
        address = (self.address or pattern).replace("<slug:slug>", slug).replace("<slug>", slug)
        return re.sub(r"<(\w+:)?(object_)?id>", str(row_id), address)

    def outcome_for(self, visitor, pattern):
        if self.role == ANYONE:
            return ADMITTED
        if visitor == STRANGER:
            return ASKED_TO_SIGN_IN
        if self.role == SIGNED_IN:
            return ADMITTED
        if pattern.startswith("/admin/"):
            return self._outcome_in_the_admin(visitor)
        if visitor not in ROLES:
            return NOT_FOUND
        return ADMITTED if ROLES.index(visitor) >= ROLES.index(self.role) else FORBIDDEN

    def _outcome_in_the_admin(self, visitor):
        if visitor in (VIEWER, MEMBER):
            return FORBIDDEN
        cannot_see_row = visitor == OUTSIDER or (self.row == "user" and visitor != SUPERUSER)
        if self.row and cannot_see_row:
            return NOT_FOUND
        if self.role == NOBODY or (self.role == SUPERUSER and visitor != SUPERUSER):
            return FORBIDDEN
        return ADMITTED


def admin_rules(label, *, add=None, change=None, delete=False, role=ADMIN, adds=None):
    """The rules of a model's five views. `add` and `change` are valid forms, if it has them."""
    base, row = f"/admin/{label.replace('.', '/')}/", label.partition(".")[2]
    one = f"{base}<path:object_id>"
    adding = NOBODY if add is None else adds or role
    changing, deleting = NOBODY if change is None else role, role if delete else NOBODY
    return {
        ("GET", base): Rule(role),
        ("GET", f"{base}add/"): Rule(adding),
        ("POST", f"{base}add/"): Rule(
            adding, send={"workspace": "{ours.workspace.pk}"} | (add or {})
        ),
        ("GET", f"{one}/change/"): Rule(role, row),
        ("POST", f"{one}/change/"): Rule(changing, row, change or {}),
        ("GET", f"{one}/delete/"): Rule(deleting, row),
        ("POST", f"{one}/delete/"): Rule(deleting, row, {"post": "yes"}),
        ("GET", f"{one}/history/"): Rule(role, row),
    } | (bulk_rule(label, "delete_selected") if delete else {})


def bulk_rule(label, action):
    app, _, row = label.partition(".")
    chosen = {"action": action, "_selected_action": f"{{ours.{row}.pk}}", "post": "yes"}
    return {("POST", f"/admin/{app}/{row}/"): Rule(ADMIN, send=chosen)}
