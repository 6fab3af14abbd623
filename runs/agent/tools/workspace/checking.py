"""Tries a tool's credential. No message is sent and no tool is called."""

from runs.agent.tools.base import ToolError
from runs.agent.tools.workspace import mail, mcp_tools, slack
from runs.db.threads import outside_database
from runs.failures import Failure
from workspaces.credentials.sealing import Unreadable
from workspaces.models import Credential
from workspaces.redaction import Redactor

_CHECKS = {"slack": slack.check, "smtp": mail.check, "mcp": mcp_tools.check}
_LONGEST_VERDICT = 1000


def check_tool(credential: Credential) -> str:
    """Say what was found, or raise Failure with what is wrong. Both quote the other side."""
    try:
        redactor = Redactor(credential.reveal().values())
    except Unreadable as error:
        raise Failure(error.code, error.message) from None
    try:
        found = outside_database(_CHECKS[credential.provider](credential))
    except ToolError as error:
        raise Failure("tool_unavailable", redactor.clean(str(error), _LONGEST_VERDICT)) from None
    return str(redactor.clean(found, _LONGEST_VERDICT))
