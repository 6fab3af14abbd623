from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import UnfoldBooleanSwitchWidget

from workspaces.actions.users import change_user, create_user
from workspaces.admin.forms import ActionForm, secret_field
from workspaces.admin.writing import ActionAdmin
from workspaces.models import User


class UserForm(ActionForm):
    # Not `password`, or the stored hash would be this field's initial value.
    new_password = secret_field("At least 8 characters.", strip=False)
    turn_off_two_factor = forms.BooleanField(
        label="Turn off two-factor",
        required=False,
        widget=UnfoldBooleanSwitchWidget,
        help_text="For someone who has lost their authenticator and their recovery codes.",
    )

    class Meta:
        help_texts = {
            "is_active": "Someone who is not active can neither sign in nor use their API tokens.",
            "is_superuser": "Manages users, and administers every workspace.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password"].required = self.is_new
        if self.is_new:
            del self.fields["turn_off_two_factor"]


@admin.register(User)
class UserAdmin(ActionAdmin):
    """Users are deactivated rather than deleted, so that their runs keep their name."""

    icon = "person"
    list_display = ["email", "is_active", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]
    search_fields = ["email"]
    ordering = ["email"]
    form = UserForm

    create = staticmethod(create_user)
    change = staticmethod(change_user)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        later = ["is_active", "is_superuser", "turn_off_two_factor"]
        return ["email", "new_password", *(later if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["email"] if obj else []
