from django.contrib import admin

from workspaces.actions.skills import change_skill, create_skill, delete_skill
from workspaces.admin.base import WorkspaceAdmin
from workspaces.models import Skill


@admin.register(Skill)
class SkillAdmin(WorkspaceAdmin):
    icon = "school"
    list_display = ["name", "workspace", "updated_at"]
    search_fields = ["name", "description"]
    fields = ["workspace", "name", "description", "content"]

    create = staticmethod(create_skill)
    change = staticmethod(change_skill)
    remove = staticmethod(delete_skill)
