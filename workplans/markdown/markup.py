"""A line of Markdown as plain words, without parsing it."""

import re

# Bounded, so that a run of openers costs no more than its length.
_MARKUP = re.compile(
    r"(?P<code>`[^`\n]{1,300}+`)"
    r"|!?\[(?P<link>(?:[^\[\]\n]|\[[^\[\]\n]{0,40}+\]){1,200}+)\]\((?P<address>[^()\s]{0,300}+)\)"
    r"|(?<![\w*/.])(?P<mark>[*_])(?P<stressed>[^\s*_][^*_\n]{0,200}+)(?P=mark)(?![\w*/])"
    r"|(?<![\w/])__(?P<strong>[^\s_][^_\n]{0,200}+)__(?![\w/]|\.\w)"
    r"|\*\*(?!/)|~~|\\(?=[_*\[\]#.])"
)


def without_markup(text: str) -> str:
    """Emphasis and links give way to their text. Code keeps its backticks."""
    return " ".join(_MARKUP.sub(_words, text).split())


def _words(found: re.Match[str]) -> str:
    return found["code"] or found["link"] or found["stressed"] or found["strong"] or ""
