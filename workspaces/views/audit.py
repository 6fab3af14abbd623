from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from workspaces.audit_search import search_audit
from workspaces.models import Role, Workspace
from workspaces.paging import newest_first
from workspaces.views.guard import Visit, workspace_page

PAGE_SIZE = 50


class FilterForm(forms.Form):
    actor = forms.CharField(label="Who", required=False, widget=forms.Select)
    action = forms.CharField(label="What", required=False, widget=forms.Select)
    target = forms.CharField(required=False)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def offer_values_of(self, workspace: Workspace) -> None:
        entries = workspace.auditentry_set
        actors = set(entries.values_list("actor", flat=True).distinct())
        actions = set(entries.values_list("action", flat=True).distinct())
        actions |= {action.partition(".")[0] for action in actions}
        for name, values, blank in [("actor", actors, "Anyone"), ("action", actions, "Anything")]:
            self.fields[name].widget.choices = [("", blank), *((v, v) for v in sorted(values))]


@workspace_page(Role.ADMIN)
def show_audit(request: Visit) -> HttpResponse:
    workspace, cursor = request.actor.workspace, request.GET.get("cursor", "")
    form = FilterForm(request.GET)
    form.offer_values_of(workspace)
    form.full_clean()  # a field that is wrong says so, and filters nothing
    entries, older = newest_first(search_audit(workspace, form.cleaned_data), cursor, PAGE_SIZE)
    context = {"form": form, "entries": entries, "cursor": cursor, "older": older}
    return render(request, "team/audit.html", context)
