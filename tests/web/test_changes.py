"""The page of a plan's changes, and its lines."""

import html
import re

import pytest

from tests.browser.scenes import small_plan
from tests.support.delivering import Work, edit
from tests.support.patches import changed
from tidepool.cli.demo.code import reported
from workplans.web.changes.lines import Part, colour


@pytest.fixture
def running(key, reviewer):
    reviewer.decide(key, "approve").ok()
    return key


def rendered(before, after, path="a.py"):
    part = Part.of(path, reported(path, before, after)["patch"], 0)
    colour([part])
    return part.html


def text_of(markup):
    return [html.unescape(re.sub("<.*?>", "", code)) for code in re.findall("</button><code>(.*?)</code>", markup)]


def test_code_stays_text_through_colours_and_marks():
    before, after = 'x = "<b>é" + 1  # &amp;', 'x = "<script>é" + 2  # &amp;'
    markup = rendered(f"{before}\n", f"{after}\n")
    assert text_of(markup) == [before, after]
    assert '<ins><span class="mi">2</span></ins>' in markup
    assert "<script" not in markup


def test_hidden_characters_show_but_not_a_files_usual_line_ending():
    assert text_of(rendered(None, "a\u202eb\r\nc\r\n")) == ["aU+202Eb", "c"]
    assert text_of(rendered("c\n", "c\r\n")) == ["c", "cU+000D"]


def test_the_parts_of_a_long_file_hold_every_line_once():
    lines = [f"line {number}" for number in range(1500)]
    patch = reported("a", None, "\n".join([*lines, ""]))["patch"]
    parts = [Part.of("a", patch, number) for number in range(4)]
    assert [text for part in parts for text in text_of(part.html)] == lines
    assert [part.lines_after for part in parts] == [901, 301, 0, 0]


@pytest.mark.parametrize(
    ("report", "says"),
    [
        ({"files": []}, "No changes yet"),
        ({"files": [], "missing": ["Git was too slow."]}, "What changed is not known"),
        ({"files": [{"path": "a.py"}], "missing": ["Git was too slow."]}, "may not be all the changes"),
        ({"files": [{"path": "a.py", "added": 1}]}, "--share-code"),
        ({"files": [{"path": ".env", "withheld": "secret"}]}, "file of secrets"),
    ],
)
def test_what_is_not_shown_says_why(browser, agent, running, report, says):
    agent.post("hook", {"event": "changed", "checkout_watched": True, **report}).ok()
    assert says in browser.get(f"/plans/{running}/changes/").text


def test_sharing_code_is_advised_only_where_it_will_bring_the_code(browser, agent, reviewer):
    def notice(query):
        page = browser.get(f"/plans/{work.id}/changes/?{query}").text
        found = re.search(r'id="not-shared".*?</div>', page, re.DOTALL)
        return " ".join(re.sub("<.*?>", "", found[0]).split()) if found else ""

    work = Work(agent, reviewer)
    work.change(edit("api/limits.py", patch=None))
    assert "To read the code here" in notice("step=1")
    work.step(1)
    assert "To read the code here" in notice("")
    assert "To read the code under All changes, run" in notice("step=1")

    work.change(edit("api/limits.py"))
    assert notice("") == ""
    assert "All changes has the files as they are now" in notice("step=1")
    assert "--share-code" not in notice("step=1")

    work.change(edit("api/app.py", patch=None))
    work.finish()
    work.decide("accept").ok()
    assert "To read the code of later plans, run" in notice("")


def test_one_steps_changes(browser, agent, running):
    changed(agent, {"api/limits.py": (None, "first\n")})
    agent.call("plan_step_complete", step_id=1, verification_result="ok").ok()
    changed(agent, {"api/limits.py": (None, "first\nsecond\n")})
    assert text_of(browser.get(f"/plans/{running}/changes/?step=1").text) == ["first"]
    assert browser.get(f"/plans/{running}/changes/?step=9").status_code == 404


def test_many_files_come_a_page_at_a_time_and_can_be_searched(browser, agent, running):
    changed(agent, {f"docs/{number:03}.md": (None, "x\n") for number in range(200)})
    counts = [browser.get(f"/plans/{running}/changes/?{q}").text.count("data-path=") for q in ("", "page=2", "q=/19")]
    assert counts == [150, 50, 10]


def test_a_failed_check_stands_above_the_code_until_it_passes(browser, agent, running):
    changed(agent, {"api/limits.py": (None, "first\n")})
    agent.post("hook", {"event": "ran", "command": "pytest -q", "succeeded": False}).ok()
    page = browser.get(f"/plans/{running}/changes/").text
    assert page.index("Failed check") < page.index(f'href="/plans/{running}/#step-') < page.index("data-path=")
    agent.post("hook", {"event": "ran", "command": "pytest -q", "succeeded": True}).ok()
    assert "Failed check" not in browser.get(f"/plans/{running}/changes/").text


def test_so_does_a_write_that_got_past_the_gate(browser, agent, key, reviewer):
    agent.post("hook", {"event": "wrote", "paths": ["early.py"], "verdict": "refused"}).ok()
    reviewer.decide(key, "approve").ok()
    changed(agent, {"api/limits.py": (None, "first\n")})
    agent.call("plan_complete", summary="Done.").ok()
    assert "Unapproved write" in browser.get(f"/plans/{key}/changes/").text
    assert "Writes: not enforced" in browser.get("/").text


def test_a_step_whose_check_failed_is_marked_beside_the_code(agent, reviewer, browser):
    key = agent.submit(small_plan("One step.", ("Write it", "a.py")))
    reviewer.decide(key, "approve").ok()
    changed(agent, {"a.py": (None, "x = 1\n")})
    agent.post("hook", {"event": "ran", "command": "pytest -q", "succeeded": False}).ok()
    agent.call("plan_step_complete", step_id=1, verification_result="1 passed").ok()
    assert "Its check failed" in browser.get(f"/plans/{key}/changes/").text
    agent.post("hook", {"event": "ran", "command": "pytest -q", "succeeded": True}).ok()
    assert "Its check failed" not in browser.get(f"/plans/{key}/changes/").text
