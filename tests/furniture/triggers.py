from runs.actions.blocks import create_block
from runs.triggers import log
from runs.triggers.actions import create_trigger
from tests.support.team import unique


def furnish(rows):
    block = create_block(rows.owner, {"name": unique("block"), "settings": {}})
    yearly = {"kind": "cron", "cron": "@yearly", "blockId": str(block.pk)}
    rows.trigger = create_trigger(rows.owner, {"name": unique("trigger")} | yearly)
    rows.firing = log.add(rows.trigger, "sample", summary="Due at noon", skip="The cap is reached.")
