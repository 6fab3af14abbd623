from typing import Any

from django.utils.html import format_html

from workspaces.admin.base import WorkspaceAdmin


def link_to(path: str) -> str:
    """From a row of the admin to the same thing in the dashboard."""
    return format_html('<a class="text-link" href="{}">Open</a>', path)


class LinkedAdmin(WorkspaceAdmin):
    search_fields = ["name"]

    def page(self, row: Any) -> str:
        return link_to(row.get_absolute_url())
