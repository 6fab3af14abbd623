from runs.admin import credentials, runs

__all__ = ["credentials", "runs"]
