from runs.actions.blocks import create_block
from runs.notifications.actions import create_notifier
from runs.workflows.actions import create_workflow, start_workflow
from tests.support.team import unique
from tests.workspaces.samples import SECRET, TASK


def furnish(rows):
    """The block and the running workflow are their own, so that `rows`' can be deleted."""
    owner = rows.owner
    block = create_block(owner, {"name": unique("step"), "settings": TASK})
    steps = [{"name": "create", "blockId": block.pk}]
    rows.workflow = create_workflow(owner, {"name": unique("workflow"), "steps": steps})
    running = create_workflow(owner, {"name": unique("workflow"), "steps": steps})
    rows.workflowrun = start_workflow(owner, running, None)

    callback = {"kind": "callback", "url": "https://bot.example/hook", "secret": SECRET}
    # Off, and with nothing pending, so that no worker ever sends to it.
    rows.notifier = create_notifier(owner, callback | {"name": unique("bot"), "isEnabled": False})
    rows.notification = rows.notifier.log.create(
        workspace=owner.workspace, event="test", payload={}, status="failed"
    )
