"""The GraphQL API. To add fields, write a module of `@resolves` functions and import it here."""

from pullsmith_demo.github.graphql import checks, discussion, drafts, repos  # noqa: F401
from pullsmith_demo.github.graphql.execution import handle

__all__ = ["handle"]
