"""Tries a tool's credential. No message is sent and no tool is called."""

from runs.agent.tools.base import ToolError
from runs.agent.tools.workspace import mail, mcp_tools, slack
from runs.db.threads import outside_database
from runs.failures import Failure
from workspaces.models import Credential

_CHECKS = {"slack": slack.check, "smtp": mail.check, "mcp": mcp_tools.check}


def check_tool(credential: Credential) -> str:
    """Say what was found, or raise Failure with what is wrong. Both are still to be redacted."""
    try:
        return outside_database(_CHECKS[credential.provider](credential))
    except ToolError as error:
        raise Failure("tool_unavailable", str(error)) from None
