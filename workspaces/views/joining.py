"""The page behind an invitation's link, and the one that makes a further workspace."""

from django import forms
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from workspaces.actions import invitations
from workspaces.actions.onboarding import add_workspace
from workspaces.errors import NotFound
from workspaces.models import User
from workspaces.views.account import SignedIn
from workspaces.views.forms import ActionForm, submitted
from workspaces.views.guard import FORM
from workspaces.views.setup import SetupForm


class SignUpForm(ActionForm):
    password = SetupForm.base_fields["password"]


class WorkspaceForm(ActionForm):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"autofocus": True}))
    workspace = forms.CharField(
        label="Short name", required=False, help_text="For addresses. Blank: made from the name."
    )


@require_http_methods(FORM)
@sensitive_post_parameters()
@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        invited = invitations.find_invitation(secret)
    except NotFound as refusal:
        return render(request, "team/no_invitation.html", {"reason": refusal.message}, status=404)
    account = User.objects.filter(email=invited.email).first()
    form = (ActionForm if account else SignUpForm)(submitted(request))
    may_accept = account == request.user if account else request.user.is_anonymous
    if may_accept and form.is_valid():
        with form.showing_refusals():
            return _join(request, secret, account, form.cleaned_data.get("password"))
    context = {"invitation": invited, "form": form, "is_new": not account, "may_accept": may_accept}
    return render(request, "team/invitation.html", context)


def _join(
    request: HttpRequest, secret: str, account: User | None, password: str | None
) -> HttpResponse:
    if account:
        member = invitations.accept_invitation(account, secret)
    else:
        member = invitations.sign_up(secret, password=password)
        login(request, member.user, backend="django.contrib.auth.backends.ModelBackend")
    return redirect("overview", member.workspace.slug)


@login_required
@require_http_methods(FORM)
def new_workspace(request: SignedIn) -> HttpResponse:
    form = WorkspaceForm(submitted(request))
    if form.is_valid():
        given = form.cleaned_data
        with form.showing_refusals():
            owner = add_workspace(request.user, name=given["name"], slug=given["workspace"])
            return redirect("keys", owner.workspace.slug)
    return render(request, "team/new_workspace.html", {"form": form})
