from django.utils.html import format_html


def link_to(path: str) -> str:
    """From a row of the admin to the same thing in the dashboard."""
    return format_html('<a class="text-link" href="{}">Open</a>', path)
