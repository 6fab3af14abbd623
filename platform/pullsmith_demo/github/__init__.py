"""GitHub Enterprise Server in miniature: REST, GraphQL and git over real bare repositories.

It proves shapes against GitHub's published descriptions. Its rules and their wording are
written from documentation and public reports, and were not recorded from GitHub.
"""

from pullsmith_demo.github.git import Executable, Gitlink, Symlink
from pullsmith_demo.github.robots import CI, ReviewBot
from pullsmith_demo.github.server import GitHub
from pullsmith_demo.github.webhooks import Webhook

__all__ = ["CI", "Executable", "GitHub", "Gitlink", "ReviewBot", "Symlink", "Webhook"]
