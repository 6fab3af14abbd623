from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.widgets import UnfoldAdminEmailInputWidget

from workspaces.actions.invitations import Sent, add_or_invite
from workspaces.actions.members import ROLES_HINT, change_role, remove_member
from workspaces.admin.base import WorkspaceAdmin
from workspaces.admin.forms import ActionForm
from workspaces.models import Invitation, Membership


class RoleForm(ActionForm):
    class Meta:
        help_texts = {"role": ROLES_HINT}


class MemberForm(RoleForm):
    # Typed rather than chosen, because a list would show the users of other workspaces.
    email = forms.EmailField(
        widget=UnfoldAdminEmailInputWidget,
        help_text="It is invited. Only a superuser adds an existing account without asking.",
    )


def with_its_link(sent: Sent) -> Invitation:
    sent.invitation.sent = sent  # type: ignore[attr-defined]  # in memory, for `show_link`
    return sent.invitation


def show_link(site: admin.AdminSite, request: HttpRequest, invitation: Any) -> HttpResponse:
    """A page, not a redirect with a message, which would store the link in a cookie."""
    context = {"title": "New invitation", "opts": Invitation._meta, "sent": invitation.sent}
    page = "admin/new_invitation.html"
    return TemplateResponse(request, page, site.each_context(request) | context)


@admin.register(Membership)
class MemberAdmin(WorkspaceAdmin):
    icon = "group"
    list_display = ["user", "role", "workspace", "created_at"]
    list_filter = ["role"]
    search_fields = ["user__email"]
    fields = ["workspace", "email", "role"]
    form = MemberForm

    remove = staticmethod(remove_member)

    def create(self, actor: Membership, data: dict[str, Any]) -> Membership | Invitation:
        outcome = add_or_invite(actor, data)
        return with_its_link(outcome) if isinstance(outcome, Sent) else outcome

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        if isinstance(obj, Invitation):
            return show_link(self.admin_site, request, obj)
        return super().response_add(request, obj, *args)

    def change(self, actor: Membership, member: Membership, data: dict[str, Any]) -> None:
        change_role(actor, member, role=data["role"])

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["workspace", "email"] if obj else []

    def email(self, member: Membership) -> str:
        return member.user.email
