"""The REST API. To add endpoints, write a module of `@route`s and import it here."""

from . import apps, comments, issues, jobs, pulls, repos, reviewers, reviews, rules  # noqa: F401
from .routing import PREFIX, handle

__all__ = ["PREFIX", "handle"]
