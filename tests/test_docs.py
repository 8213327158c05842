"""The manual's links lead somewhere, and the README lists its pages."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """Its relative links and images, in Markdown or HTML, each as a file and an anchor."""
    found = []
    for token in (each for block in tokens(page) for each in (block, *(block.children or ()))):
        found += [token.attrs[name] for name in ("href", "src") if name in token.attrs]
        if token.type.startswith("html_"):
            found += re.findall(r'(?:href|src|srcset)="([^"]+)"', token.content)
    relative = (address for address in map(urlsplit, found) if not address.scheme)
    return [((page.parent / unquote(each.path)).resolve() if each.path else page, each.fragment) for each in relative]


def anchors(page):
    """As GitHub makes them from the headings."""
    titles = (tokens(page)[index + 1] for index, token in enumerate(tokens(page)) if token.type == "heading_open")
    texts = ("".join(part.content for part in title.children) for title in titles)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))]
    assert broken == []


def test_the_readme_links_to_every_page():
    listed = {to for to, _ in links(ROOT / "README.md")}
    assert [page.name for page in MANUAL if page not in listed] == []
