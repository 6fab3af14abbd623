from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminEmailInputWidget

from workspaces.actions.members import ROLES_HINT, add_member, change_role, remove_member
from workspaces.admin.base import WorkspaceAdmin
from workspaces.admin.forms import ActionForm
from workspaces.models import Membership


class RoleForm(ActionForm):
    class Meta:
        help_texts = {"role": ROLES_HINT}


class MemberForm(RoleForm):
    # Typed rather than chosen, because a list would show the users of other workspaces.
    email = forms.EmailField(
        widget=UnfoldAdminEmailInputWidget, help_text="Of someone who has an account here."
    )


@admin.register(Membership)
class MemberAdmin(WorkspaceAdmin):
    icon = "group"
    list_display = ["user", "role", "workspace", "created_at"]
    list_filter = ["role"]
    search_fields = ["user__email"]
    fields = ["workspace", "email", "role"]
    form = MemberForm

    remove = staticmethod(remove_member)

    def create(self, actor: Membership, data: dict[str, Any]) -> Membership:
        return add_member(actor, email=data["email"], role=data["role"])

    def change(self, actor: Membership, member: Membership, data: dict[str, Any]) -> None:
        change_role(actor, member, role=data["role"])

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["workspace", "email"] if obj else []

    def email(self, member: Membership) -> str:
        return member.user.email
