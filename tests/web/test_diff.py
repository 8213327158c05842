import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workplans.plans.places import match_steps
from workplans.support import matching
from workplans.web.diff import text as text_diff
from workplans.web.diff.revisions import diff_revisions
from workplans.web.diff.text import word_diff

MODEL, VIEW, DOCS = "Add the limit to the token model", "Refuse calls in the view", "Write the manual page"


def plan(*descriptions, **fields):
    steps = [step if isinstance(step, dict) else {"description": step} for step in descriptions]
    blank = {"files": [], "depends_on": [], "verification": ""}
    return {"steps": [{"id": number, **blank, **step} for number, step in enumerate(steps, 1)], **fields}


def statuses(old, new):
    return [(step.status, step.old_id, step.new_id) for step in diff_revisions(old, new).steps]


def side(html, without):
    return unescape(re.sub("</?(ins|del)>", "", re.sub(f"(?s)<{without}>.*?</{without}>", "", html)))


@pytest.mark.parametrize(
    ("before", "after", "html"),
    [
        ("use the cache", "use a cache", "use <del>the</del><ins>a</ins> cache"),
        ("a b c d", "a x y d", "a <del>b c</del><ins>x y</ins> d"),
        ("src/a.py", "src/b.py", "src/<del>a</del><ins>b</ins>.py"),
        ("<a>", "<b>", "&lt;<del>a</del><ins>b</ins>&gt;"),
        ("", "new", "<ins>new</ins>"),
        ("கோப்பு சேர்", "கோப்பை சேர்", "<del>கோப்பு</del><ins>கோப்பை</ins> சேர்"),
        ("添加测试", "删除测试", "<del>添加</del><ins>删除</ins>测试"),
        ("ab", "a\u200bb", '<del>ab</del><ins>a<span class="hidden-char">U+200B</span>b</ins>'),
    ],
)
def test_words(before, after, html):
    assert word_diff(before, after) == html


TEXTS = st.text("ab <&.\nس", max_size=120)


@pytest.mark.parametrize(("module", "limit"), [(matching, "PIECE"), (text_diff, "MAX_BY_WORD")])
@settings(derandomize=True, deadline=None)
@given(before=TEXTS, after=TEXTS, size=st.sampled_from([3, 2000]))
def test_both_texts_can_be_read_back_on_either_side_of_a_limit(module, limit, before, after, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, limit, size)
        html = word_diff(before, after)
    assert (side(html, "ins"), side(html, "del")) == (before, after)


def test_the_same_plan_has_not_changed():
    assert not diff_revisions(plan(MODEL, risks=[{"risk": "a"}]), plan(MODEL, risks=[{"risk": "a"}])).changed


def test_renumbering_is_no_change():
    old = plan(MODEL, {"description": VIEW, "depends_on": [1]})
    new = plan("Pin Django", MODEL, {"description": VIEW, "depends_on": [2]})
    assert statuses(old, new) == [("added", None, 1), ("same", 1, 2), ("same", 2, 3)]


def test_only_the_step_that_jumped_has_moved():
    assert statuses(plan(MODEL, VIEW, DOCS), plan(DOCS, MODEL, VIEW)) == [
        ("moved", 3, 1),
        ("same", 1, 2),
        ("same", 2, 3),
    ]


def test_a_removed_step_stays_in_its_place():
    old, new = plan(MODEL, VIEW, DOCS), plan(MODEL, "Pin Django", DOCS)
    assert statuses(old, new) == [("same", 1, 1), ("removed", 2, None), ("added", None, 2), ("same", 3, 3)]
    assert diff_revisions(old, new).counts == {"removed": 1, "added": 1}


def test_steps_are_followed_through_edits_and_reordering():
    new = plan(DOCS + " and link it from the README with an example", "Refuse extra calls in the view", MODEL)
    assert match_steps(plan(MODEL, VIEW, DOCS)["steps"], new["steps"]) == {1: 3, 2: 2, 3: 1}


def test_a_reworded_step_is_known_by_its_files():
    same = {"files": ["api/limits.py"], "verification": "pytest tests/test_limits.py"}
    assert statuses(plan({"description": "Throttle", **same}), plan({"description": "Cap calls", **same})) == [
        ("changed", 1, 1)
    ]


@pytest.mark.parametrize("change", [{"files": ["a.py"]}, {"verification": "make"}, {"depends_on": [1]}])
def test_every_part_of_a_step_counts(change):
    assert statuses(plan(MODEL, VIEW), plan(MODEL, {"description": VIEW, **change}))[1] == ("changed", 2, 2)


def test_a_thousand_similar_steps_are_told_apart():
    old = plan(*(f"Add handler {number} to the router" for number in range(1000)))
    new = plan(*(f"Add handler {number} to the new router" for number in reversed(range(1000))))
    assert match_steps(old["steps"], new["steps"]) == {number: 1001 - number for number in range(1, 1001)}


def test_fields():
    old = plan(goal="Limit calls", summary="s", risks=["Clocks may drift", "Memory"], files_to_modify=["a.py"])
    new = plan(goal="Limit writes", summary="s", risks=["Clocks may jump"], files_to_modify=["b.py"])
    assert {field.name: [item.html for item in field.items] for field in diff_revisions(old, new).fields} == {
        "goal": ["Limit <del>calls</del><ins>writes</ins>"],
        "risks": ["Clocks may <del>drift</del><ins>jump</ins>", "<del>Memory</del>"],
        "files_to_modify": ["<del>a.py</del>", "<ins>b.py</ins>"],
    }


def test_markdown_lines_are_folded_around_a_change_however_long_the_plan():
    before = "".join(f"line {number} here\n" for number in range(1, 5001))
    rows = diff_revisions({"markdown": before}, {"markdown": before.replace("line 10 here", "line 10 there\nx")}).lines
    assert [(row.status, row.old_line, row.new_line, row.count) for row in rows if row.status != "same"] == [
        ("folded", 1, 1, 6),
        ("changed", 10, 10, 1),
        ("added", None, 11, 1),
        ("folded", 14, 15, 4987),
    ]
    assert rows[4].html == "line 10 <del>here</del><ins>there</ins>"


def test_line_endings_are_no_change():
    assert not diff_revisions({"markdown": "a\nb\n"}, {"markdown": "\ufeffa\r\nb"}).changed


def test_too_many_rows_become_one_that_holds_every_change(monkeypatch):
    monkeypatch.setattr(text_diff, "MAX_ROWS", 2)
    [row] = text_diff.line_diff("a\nb\nc", "x\nb\nz")
    assert (side(row.html, "ins"), side(row.html, "del")) == ("a\nb\nc", "x\nb\nz")
