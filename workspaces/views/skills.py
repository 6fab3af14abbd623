"""The workspace's skills."""

from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from workspaces.access import access
from workspaces.actions import skills as actions
from workspaces.models import Role, Skill
from workspaces.paging import by_name
from workspaces.views.forms import ActionForm, UploadOrPasteForm, submitted
from workspaces.views.guard import FORM, WRITE, Visit, back_to, workspace_page


class SkillForm(ActionForm):
    name = forms.CharField(max_length=100, help_text="Runs and blocks choose it by this name.")
    description = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 2}), help_text="When it applies."
    )
    content = forms.CharField(
        label="Instructions", widget=forms.Textarea({"rows": 14}), help_text="In Markdown."
    )


class ImportForm(UploadOrPasteForm):
    file = forms.FileField(required=False, widget=forms.FileInput({"accept": ".md,.txt"}))
    text = forms.CharField(label="Or paste it", required=False, widget=forms.Textarea({"rows": 8}))
    name = forms.CharField(required=False, help_text="Blank: the name that the file gives.")
    replace = forms.BooleanField(label="Replace a skill of the same name", required=False)


@workspace_page(Role.VIEWER)
def list_skills(request: Visit) -> HttpResponse:
    skills = Skill.objects.filter(workspace=request.actor.workspace).defer("content")
    return render(request, "skills/list.html", {"skills": by_name(skills, request.GET.get("page"))})


@workspace_page(Role.VIEWER)
def show_skill(request: Visit, id: UUID) -> HttpResponse:
    return render(request, "skills/skill.html", {"skill": access(request.actor, Skill, id)})


@workspace_page(Role.MEMBER, FORM)
def add_skill(request: Visit) -> HttpResponse:
    form = SkillForm(submitted(request))
    if form.is_valid():
        with form.showing_refusals():
            skill = actions.create_skill(request.actor, form.cleaned_data)
            return back_to(request, "skills", saying=f"Added {skill}.")
    return render(request, "skills/edit.html", {"form": form})


@workspace_page(Role.MEMBER, FORM)
def edit_skill(request: Visit, id: UUID) -> HttpResponse:
    skill = access(request.actor, Skill, id)
    saved = {name: getattr(skill, name) for name in SkillForm.base_fields}
    form = SkillForm(submitted(request), initial=saved)
    if form.is_valid():
        with form.showing_refusals():
            actions.change_skill(request.actor, skill, form.cleaned_data)
            return back_to(request, "skills", saying=f"Saved {skill}.")
    return render(request, "skills/edit.html", {"form": form, "name": saved["name"]})


@workspace_page(Role.MEMBER, FORM)
def import_skill(request: Visit) -> HttpResponse:
    form = ImportForm(submitted(request), request.FILES or None)
    if form.is_valid():
        with form.showing_refusals():
            data = dict(form.cleaned_data)
            file = data.pop("file")
            skill = actions.import_skill(request.actor, data, file.read() if file else None)
            return back_to(request, "skills", saying=f"Imported {skill}.")
    return render(request, "skills/import.html", {"form": form})


@workspace_page(Role.MEMBER, WRITE)
def delete_skill(request: Visit, id: UUID) -> HttpResponse:
    skill = access(request.actor, Skill, id)
    actions.delete_skill(request.actor, skill)
    return back_to(request, "skills", saying=f"Deleted {skill}.")
