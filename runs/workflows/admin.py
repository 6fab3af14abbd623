"""Lists, stopping and deleting. Steps and destinations are edited on their own pages."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from runs.admin.links import link_to
from runs.models import Notifier, Workflow
from runs.models.workflow import WorkflowRun
from runs.notifications.actions import change_notifier, delete_notifier
from runs.workflows.actions import change_workflow, delete_workflow, stop_workflow
from workspaces.admin.base import WorkspaceAdmin


class LinkedAdmin(WorkspaceAdmin):
    search_fields = ["name"]

    def page(self, row: Workflow | WorkflowRun | Notifier) -> str:
        return link_to(row.get_absolute_url())


@admin.register(Workflow)
class WorkflowAdmin(LinkedAdmin):
    icon = "account_tree"
    list_display = ["name", "workspace", "updated_at", "page"]
    fields = ["workspace", "name", "description", "step_names", "page"]
    readonly_fields = ["step_names", "page"]

    change = staticmethod(change_workflow)
    remove = staticmethod(delete_workflow)

    @admin.display(description="steps")
    def step_names(self, workflow: Workflow) -> str:
        return ", ".join(step.name for step in workflow.steps.all())


@admin.register(WorkflowRun)
class WorkflowRunAdmin(LinkedAdmin):
    icon = "conveyor_belt"
    list_display = ["name", "status", "workspace", "created_at", "page"]
    list_filter = ["status"]
    fields = ["workspace", "name", "status", "problem", "created_at", "finished_at", "page"]
    actions = ["stop"]

    @admin.action(description="Stop selected workflow runs")
    def stop(self, request: HttpRequest, flows: QuerySet[WorkflowRun]) -> None:
        active = list(flows.filter(finished_at=None))
        for flow in active:
            stop_workflow(self.actor_for(request, flow), flow)
        self.message_user(request, f"Stopping {len(active)} of {flows.count()} selected.")

    def problem(self, flow: WorkflowRun) -> str:
        return flow.error.message if flow.error else ""


@admin.register(Notifier)
class NotifierAdmin(LinkedAdmin):
    icon = "notifications"
    list_display = ["name", "kind", "is_enabled", "workspace", "page"]
    list_filter = ["kind"]
    fields = ["workspace", "name", "kind", "destination", "is_enabled", "page"]
    readonly_fields = ["kind", "destination", "page"]

    change = staticmethod(change_notifier)
    remove = staticmethod(delete_notifier)
