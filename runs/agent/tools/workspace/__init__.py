"""The workspace's tools. The platform carries them out, so the agent never holds their secrets."""

from runs.agent.tools.workspace.offering import offer

__all__ = ["offer"]
