from django.urls import path

from runs.workflows.views import progress, transfer, workflows

_HOME = "w/<slug:slug>"
_WORKFLOW = f"{_HOME}/workflows/<uuid:id>"
_RUN = f"{_HOME}/workflows/runs/<uuid:id>"

urlpatterns = [
    path(f"{_HOME}/workflows", workflows.list_workflows, name="workflows"),
    path(f"{_HOME}/workflows/new", workflows.add_workflow, name="add_workflow"),
    path(_WORKFLOW, workflows.show_workflow, name="workflow"),
    path(f"{_WORKFLOW}/edit", workflows.edit_workflow, name="edit_workflow"),
    path(f"{_WORKFLOW}/delete", workflows.delete_workflow, name="delete_workflow"),
    path(f"{_WORKFLOW}/start", workflows.start_workflow, name="start_workflow"),
    path(_RUN, progress.show_progress, name="workflow_run"),
    path(f"{_RUN}/stop", progress.stop, name="stop_workflow"),
    path(f"{_HOME}/blocks/export", transfer.export_blocks, name="export_blocks"),
    path(f"{_HOME}/blocks/import", transfer.import_blocks, name="import_blocks"),
    path(f"{_HOME}/blocks/ready-made", transfer.list_ready_made, name="ready_made"),
    path(f"{_HOME}/blocks/ready-made/copy", transfer.copy_ready_made, name="copy_ready_made"),
]
