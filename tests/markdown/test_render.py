from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workplans.markdown import budget, highlight
from workplans.markdown.escaping import MAX_MARKS, reveal
from workplans.markdown.reader import ReadPlan, read_plan
from workplans.markdown.render import render_plan, render_text

TAGS = "a bdi blockquote br code div em h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"
ATTRIBUTES = {"aria-label", "class", "dir", "href", "id", "rel", "role", "tabindex", "value"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.elements, self.open = "", [], []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self.open += [] if tag in ("br", "hr") else [tag]

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, text):
        self.text += text

    def values(self, name, tag=None):
        return [found[name] for kind, found in self.elements if name in found and tag in (None, kind)]


def page(markdown):
    return Page(render_plan(markdown).html)


def test_headings_are_demoted_listed_and_linkable():
    rendered = render_plan("# Plan\n\n## The `id`\n\n## The id\n\n###### Deep\n\n[up](#the-id)")
    assert rendered.contents == [
        (1, "Plan", "md-plan"),
        (2, "The id", "md-the-id"),
        (2, "The id", "md-the-id-1"),
        (6, "Deep", "md-deep"),
    ]
    shown = Page(rendered.html)
    assert [tag for tag, found in shown.elements if "id" in found] == ["h2", "h3", "h3", "h6"]
    assert shown.values("href") == ["#md-the-id"]


def test_tables_scroll_by_keyboard_and_align_by_class():
    shown = page("|a|b|\n|-|-:|\n|1|2|")
    assert shown.values("class") == ["md-scroll", "md-right", "md-right"]
    assert shown.values("tabindex") == ["0"]


def test_task_lists_say_their_state():
    assert page("- [x] a\n- [ ] b\n- c").values("aria-label") == ["Done", "Not done"]


def test_list_numbers_stay_as_written():
    assert page("3. a\n7. b").values("value") == ["3", "7"]
    assert page("1. a\n1. b").values("value") == ["1"]


def test_a_wrapped_paragraph_flows_but_fields_keep_their_lines():
    assert "<br>" not in render_plan("word " * 15 + "and\nmore").html
    assert "<br>" in render_plan("word " * 15 + "and\n**Files:** a").html


def test_code_is_highlighted_with_its_text_intact():
    html = render_plan('```python\n\nif a < "b\u202e":\n\tpass\n```\n```nonesuch\n<b>\n```').html
    assert '<span class="k">if</span>' in html
    assert Page(html).text == 'python\nif a < "bU+202E":\n\tpass\n\nnonesuch<b>\n\n'


def test_code_is_still_shown_when_the_lexer_runs_out_of_time(monkeypatch):
    monkeypatch.setattr(highlight, "MAX_SECONDS", 0.001)
    assert highlight.highlight([("python", "if late < 1: pass")]) == ["if late &lt; 1: pass"]


@pytest.mark.parametrize(
    "markdown",
    [
        "<!-- SECRET -->",
        "<!--\n\nSECRET\n\n-->",
        "<div hidden>SECRET</div>",
        "[unused]: http://example.com/SECRET",
        "[//]: # (SECRET)",
        "[a]: x\n[a]: SECRET",
        '[a](http://example.com "SECRET")',
        "[a](http://example.com/SECRET)",
        "[](SECRET)",
        "![SECRET](a.png)",
        "![a](http://example.com/SECRET.png)",
        "|a|\n|-|\n|1|SECRET|",
        "> |a|\n> |-|\n> |1||SECRET",
        "```py SECRET\n```",
        "---\nnote: SECRET\n---",
        "> " * 200 + "SECRET",
        "[" * 200 + "SECRET",
    ],
    ids=lambda markdown: markdown[:30],
)
def test_nothing_is_hidden_from_the_reviewer(markdown):
    assert "SECRET" in page(markdown).text


@pytest.mark.parametrize("form", ["a{}b", "`a{}b`", "# a{}b", "[a](http://b/{})", "```{}\n```", "|a{}b|\n|-|"])
def test_hidden_characters_are_marked_everywhere(form):
    rendered = render_plan(form.format("\u202e"))
    assert '<span class="hidden-char">U+202E</span>' in rendered.html
    assert "\u202e" not in rendered.html + "".join(heading.text for heading in rendered.contents)


def test_entities_are_judged_as_the_characters_they_stand_for():
    assert page("a&#x202E;b&ZeroWidthSpace;c می&zwnj;خ").text == "aU+202EbU+200Bc می\u200cخ\n"


@pytest.mark.parametrize(
    "address",
    ["javascript:alert(1)", "JaVa&#115;cript:a", "data:text/html,a", "//example.com", "/logout/", "../a.md"],
)
def test_only_the_web_and_mail_are_linked(address):
    assert page(f"[a]({address}) <{address}> [b](https://example.com/)").values("href") == ["https://example.com/"]


def test_each_block_takes_its_own_direction():
    shown = page("- `a.py` کو /api/v1/ میں بدلیں\n- English\n\nمتن")
    assert [(tag, found["dir"]) for tag, found in shown.elements] == [
        ("ul", "rtl"),
        ("li", "rtl"),
        ("code", "ltr"),
        ("bdi", "ltr"),
        ("li", "ltr"),
        ("p", "rtl"),
    ]


def test_any_editor_gives_the_same_page():
    markdown = "---\na: 1\n---\n# T\n\n- a\n\n```\nb\n```\n"
    assert render_plan("\ufeff" + markdown.replace("\n", "\r\n").replace("# ", "#\xa0")) == render_plan(markdown)


@pytest.mark.parametrize(
    "markdown",
    [
        "a\n" * (budget.MAX_LINES + 1),
        "- " * 100 + "a",
        "[a]: http://x/" + "y" * 100_000 + "\n\n" + "[a]\n\n" * 100,
        '[a]: b "' + "title\n" * 10_000,
    ],
    ids=["lines", "depth", "reused definition", "endless definition"],
)
def test_past_the_budget_the_whole_plan_is_plain_text(markdown):
    shown = page(markdown)
    assert shown.values("class") == ["md-notice", "md-plain"]
    assert shown.text.endswith(markdown)


def test_one_table_cannot_outgrow_the_budget(monkeypatch):
    monkeypatch.setattr(budget, "MAX_TOKENS", 1000)
    markdown = "|a" * 1000 + "\n" + "|-" * 1000
    assert "md-plain" in page(markdown).values("class")
    assert read_plan(markdown) == ReadPlan()


def test_one_tangled_paragraph_leaves_the_rest_formatted():
    shown = page("*a* " * 20_000 + "\n\n**b**")
    assert [tag for tag, _ in shown.elements] == ["p", "p", "strong"]


PIECES = st.sampled_from(
    [
        *("\n", "\n", "\n\n", " ", "  ", "\t", "\r", "# ", "## Step 1: ", "1. ", "2) ", "- ", "[ ] ", "> ", "---"),
        *("```", "~~~", "`", "*", "**", "_", "~~", "[", "]", "](", "]: ", "![", "(", ")", '"', "'", "\\", ":"),
        *("|", "|a|b|\n|-|-|\n", "<", ">", "<!--", "-->", "<script>", "<img src=x onerror=y>", "&", "&#60;"),
        *("javascript:", "http://a/", "#", "a.py", "├── ", "Files:", "todos:", "س", "²", "\u202e", "\x00"),
        *("WORD",) * 8,
    ]
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(PIECES, max_size=40).map("".join))
def test_any_text_is_read_and_comes_out_inert(markdown):
    assert all("\n" not in step.description for step in read_plan(markdown).steps)
    for html in (render_plan(markdown).html, render_text(markdown)):
        shown = Page(html)
        assert not shown.open
        assert {tag for tag, _ in shown.elements} <= set(TAGS.split())
        assert {name for _, found in shown.elements for name in found} <= ATTRIBUTES
        assert all(href.startswith(("http://", "#md-")) for href in shown.values("href"))
        assert "\u202e" not in html
        assert "][" in markdown or shown.text.count("WORD") >= markdown.count("WORD")


def test_prose_is_kept_as_written():
    assert render_text("**a** <b> `c < d`\r\n``e`` `") == ('**a** &lt;b&gt; <code dir="ltr">c &lt; d</code><br>``e`` `')


def test_paths_in_right_to_left_prose_run_left_to_right():
    assert render_text("فائل .env اور ./src/.") == 'فائل <bdi dir="ltr">.env</bdi> اور <bdi dir="ltr">./src/</bdi>.'


def test_a_smuggled_message_is_spelled_out_as_text():
    assert reveal("\U000e003c") == '<span class="hidden-char">U+E003C “&lt;”</span>'


def test_a_flood_of_hidden_characters_is_shown_without_a_flood_of_elements():
    html = reveal("a\u200b" * (MAX_MARKS + 5))
    assert (html.count("<span"), html.count("U+200B")) == (MAX_MARKS, MAX_MARKS + 5)
