"""Markdown from people and agents. It can format text and link, but not load or run anything."""

import nh3
from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()

# An image would be fetched at once, and its address could carry what the agent has read.
_parser = MarkdownIt("js-default").disable("image")

_cleaner = nh3.Cleaner(
    tags={
        *("p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "a", "ul", "ol", "li"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
    },
    attributes={"a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(_cleaner.clean(_parser.render(text)))
