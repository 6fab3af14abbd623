from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.widgets import UnfoldAdminTextareaWidget

from workspaces.actions.tokens import create_token, revoke_token
from workspaces.admin.base import WorkspaceAdmin
from workspaces.admin.forms import ActionForm
from workspaces.errors import Invalid
from workspaces.models import ApiToken, Membership


class TokenForm(ActionForm):
    # Typed rather than chosen, because the workspace is not known until the form is sent.
    blocks = forms.CharField(
        label="Limit to blocks",
        required=False,
        widget=UnfoldAdminTextareaWidget({"rows": 2}),
        help_text="One name on each line. Blank: it can do all that you can.",
    )

    class Meta:
        help_texts = {
            "name": "What it is for. It acts as you, with your role in the workspace.",
            "expires_at": "In UTC. Blank: it works until it is deleted.",
        }


@admin.register(ApiToken)
class TokenAdmin(WorkspaceAdmin):
    icon = "token"
    list_display = ["name", "user", "workspace", "expires_at", "last_used_at"]
    search_fields = ["name", "user__email"]
    form = TokenForm

    remove = staticmethod(revoke_token)

    def create(self, actor: Membership, data: dict[str, Any]) -> ApiToken:
        block_ids = [_block_id(actor, name) for name in data["blocks"].splitlines() if name.strip()]
        token, secret = create_token(
            actor, name=data["name"], expires_at=data["expiresAt"], block_ids=block_ids or None
        )
        token.secret = secret  # type: ignore[attr-defined]  # in memory, for `response_add`
        return token

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        """A page, not a redirect with a message, which would store the token in a cookie."""
        context = self.admin_site.each_context(request)
        context |= {"title": "New API token", "opts": self.opts, "token": obj}
        return TemplateResponse(request, "admin/new_token.html", context)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        asked = ["workspace", "name", "expires_at"]
        shown = ["acts_as", "limited_to", "created_at", "last_used_at"]
        return [*asked, *(shown if obj else ["blocks"])]

    def acts_as(self, token: ApiToken) -> str:
        return token.user.email

    def limited_to(self, token: ApiToken) -> str:
        if token.block_ids is None:
            return "Not limited"
        blocks = token.workspace.block_set.filter(pk__in=token.block_ids)
        return ", ".join(map(str, blocks)) or "Blocks that were deleted"


def _block_id(actor: Membership, name: str) -> UUID:
    if block := actor.workspace.block_set.filter(name=name.strip()).first():
        return block.pk
    raise Invalid({"blocks": f"There is no block named {name.strip()}."})
