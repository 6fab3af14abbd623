from django.contrib import admin

from workspaces.admin.base import WorkspaceAdmin
from workspaces.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(WorkspaceAdmin):
    icon = "history"
    list_display = ["action", "target", "actor", "workspace", "created_at"]
    list_filter = ["action"]
    search_fields = ["actor", "action", "target"]
    fields = ["workspace", "created_at", "actor", "action", "target", "detail"]
