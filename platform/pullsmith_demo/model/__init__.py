"""A model provider that answers from a script, in each provider's own wire format.

with ScriptedModel() as model:
    script = model.script(call("bash", command="ls"), say("Done."))
    ...  # point a client at model.url, with script.key as its API key
    assert script.requests[1].tool_results == ["README.md"]
"""

from pullsmith_demo.model.replies import (
    call,
    calls,
    cut,
    fail,
    fail_in_stream,
    hang_up,
    page,
    say,
    stall,
    throttle,
)
from pullsmith_demo.model.server import ScriptedModel

__all__ = [
    "ScriptedModel",
    "call",
    "calls",
    "cut",
    "fail",
    "fail_in_stream",
    "hang_up",
    "page",
    "say",
    "stall",
    "throttle",
]
