"""The REST API. To add endpoints, write a module of `@route`s and import it here."""

from pullsmith_demo.github.rest import (  # noqa: F401
    apps,
    comments,
    issues,
    jobs,
    pulls,
    repos,
    reviewers,
    reviews,
    rules,
)
from pullsmith_demo.github.rest.routing import PREFIX, handle

__all__ = ["PREFIX", "handle"]
