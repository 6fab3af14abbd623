"""The page behind the one-time link, which makes the first account."""

from django import forms
from django.contrib.auth import login
from django.contrib.auth.password_validation import validate_password
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from workspaces.actions.onboarding import create_first_account
from workspaces.onboarding import is_setup_token
from workspaces.views.forms import ActionForm, submitted
from workspaces.views.guard import FORM


class SetupForm(ActionForm):
    email = forms.EmailField(
        max_length=254,
        widget=forms.EmailInput({"autocomplete": "username", "autofocus": True}),
    )
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters.",
    )
    workspace = forms.CharField(
        label="Workspace name",
        max_length=100,
        help_text="Your team or company. Keys and runs belong to a workspace.",
    )


@require_http_methods(FORM)
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not is_setup_token(token):
        raise Http404
    form = SetupForm(submitted(request))
    if form.is_valid():
        given = form.cleaned_data
        with form.showing_refusals():
            owner = create_first_account(
                email=given["email"], password=given["password"], workspace_name=given["workspace"]
            )
            login(request, owner.user, backend="django.contrib.auth.backends.ModelBackend")
            return redirect("welcome", owner.workspace.slug)
    return render(request, "workspaces/setup.html", {"form": form})
