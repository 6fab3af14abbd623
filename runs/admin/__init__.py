from runs.admin import credentials, runs, triggers, workflows

__all__ = ["credentials", "runs", "triggers", "workflows"]
