"""The GraphQL API. To add fields, write a module of `@resolves` functions and import it here."""

from . import checks, discussion, drafts, repos  # noqa: F401
from .execution import handle

__all__ = ["handle"]
