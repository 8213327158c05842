"""Template filters that mark removed and added words."""

import re
from collections.abc import Sequence

from django import template
from django.utils.safestring import SafeString

from workplans.web.diff.revisions import ItemChange
from workplans.web.diff.text import word_diff

register = template.Library()

_INSERTED = re.compile("<ins>.*?</ins>", re.DOTALL)
_DELETED = re.compile("<del>.*?</del>", re.DOTALL)


@register.filter
def losing(before: str, after: str) -> SafeString:
    """The earlier text, with its removed words marked."""
    return SafeString(_INSERTED.sub("", word_diff(before, after)))


@register.filter
def gaining(after: str, before: str) -> SafeString:
    """The later text, with its new words marked."""
    return SafeString(_DELETED.sub("", word_diff(before, after)))


@register.filter
def losing_paths(before: Sequence[str], after: Sequence[str]) -> list[SafeString]:
    kept = set(after)
    return [word_diff(path, path if path in kept else "") for path in before]


@register.filter
def gaining_paths(after: Sequence[str], before: Sequence[str]) -> list[SafeString]:
    known = set(before)
    return [word_diff(path if path in known else "", path) for path in after]


@register.filter
def marked(items: Sequence[ItemChange], which: str = "all") -> list[SafeString]:
    return [item.html for item in items if which == "all" or item.status != "same"]
