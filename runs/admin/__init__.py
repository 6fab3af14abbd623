from runs.admin import credentials, runs
from runs.triggers import admin as triggers
from runs.workflows import admin as workflows

__all__ = ["credentials", "runs", "triggers", "workflows"]
