import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from workplans.alerts.messages import inert

SYNTAX = [*"@<>!#&;[]()*_`~|\\:/ \n", "channel", "everyone", "https://", "&lt;", "&#64;", "\u202e", "\x1b"]


@given(st.lists(st.sampled_from(SYNTAX), max_size=12).map("".join))
def test_no_text_becomes_markup_or_a_mention(text):
    line = inert(text)
    assert not re.search(r"[@<>\n\x1b\u202e]|#[a-z]|://|&#?\w+;", line)
    [inline] = MarkdownIt("commonmark").enable("strikethrough").parseInline(f"Goal: {line}")
    assert [(token.type, token.content) for token in inline.children] == [("text", f"Goal: {line}")]


@pytest.mark.parametrize(
    "goal", ["Fix #123 in rate_limit.py (R&D's API), 2/3 done", "Ajouter un cache: étape 2", "شرح کی حد شامل کریں"]
)
def test_ordinary_text_is_left_alone(goal):
    assert inert(goal) == goal


def test_a_secret_is_masked_even_where_the_line_is_cut():
    assert "hunter" not in inert("Deploy with MY_TOKEN=hunter2hunter2")
    assert "ghp" not in inert("x " * 95 + "ghp_" + "A1" * 18)
    assert len(inert("word " * 400_000)) == 200
