import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from tidepool.cli.box import todo_box


def todo(content, status="pending", dropped=False):
    return {"content": content, "status": status, "priority": "medium", "dropped": dropped}


def drawn(todos, width=60, height=None):
    lines = todo_box(Console(file=io.StringIO(), width=width), "Todos", todos, height)
    return ["".join(segment.text for segment in line) for line in lines]


def columns(line):
    """By Unicode's own tables."""
    spacing = [letter for letter in line if unicodedata.category(letter) not in ("Mn", "Me", "Cf")]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)


def test_each_state_has_its_mark_and_dropped_work_is_not_done():
    todos = [todo("Lost", "completed", True), todo("Read", "completed"), todo("Edit", "in_progress"), todo("Test")]
    assert drawn(todos, 40) == [
        "╭─ Todos ──────── 1/3 done, 1 dropped ─╮",
        "│ ✗ Lost (dropped)                     │",
        "│ ✓ Read                               │",
        "│ ▶ Edit                               │",
        "│ ○ Test                               │",
        "╰──────────────────────────────────────╯",
    ]


PIECES = [
    "a",
    "word ",
    "日本",
    "한",
    "e\u0301",
    "🚀",
    "சோ",
    "हिन्दी",
    "اردو",
    "ที่",
    "\n",
    "\t",
    "\r",
    "\x1b[1m",
    "\u202e",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), max_size=4), st.integers(20, 90))
def test_the_box_is_straight_and_fits(contents, width):
    lines = drawn([todo(content) for content in contents], width)
    assert len({columns(line) for line in lines}) == 1
    assert columns(lines[0]) <= width
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize("emoji", ["👨‍👩‍👧", "❤️", "🇪🇸", "👍🏽"])
def test_a_composed_emoji_is_two_columns(emoji):
    assert drawn([todo(emoji)])[1] == drawn([todo("ab")])[1].replace("ab", emoji)


def test_markup_and_escape_codes_are_shown_as_text():
    assert "[red]x[/] :smile: <U+001B>[2J" in drawn([todo("[red]x[/] :smile: \x1b[2J")])[1]


def test_a_short_window_keeps_the_item_in_progress_in_view():
    todos = [*[todo("Old", "completed")] * 50, todo("Now", "in_progress"), *[todo("Later")] * 50]
    lines = [line.strip("│ ") for line in drawn(todos, height=8)]
    assert lines[1:-1] == ["… 49 more lines", "✓ Old", "▶ Now", "○ Later", "○ Later", "… 48 more lines"]
