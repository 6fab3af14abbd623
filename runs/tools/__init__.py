"""Tools that the platform carries out for the agent."""

from runs.tools.base import ToolCall
from runs.tools.people import AskUser, UpdatePlan
from runs.tools.reporting import DescribeChange, ReportBlocked
from runs.tools.review import SubmitReview
from runs.tools.search import WebSearch

TOOLS: dict[str, type[ToolCall]] = {
    tool.name: tool
    for tool in (DescribeChange, ReportBlocked, SubmitReview, WebSearch, AskUser, UpdatePlan)
}
