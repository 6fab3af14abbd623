"""Lists, stopping and deleting. Steps are edited on the workflow's own page."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from runs.admin.links import LinkedAdmin
from runs.workflows.actions import change_workflow, delete_workflow, stop_workflow
from runs.workflows.models import Workflow, WorkflowRun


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
