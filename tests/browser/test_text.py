"""Text stays text, and reads correctly in any script."""

import pytest
from playwright.sync_api import expect

from tests.browser.tabs import expect_status, press, visit

HOSTILE = (
    '</textarea></title>"><img src=x onerror=alert(1)><b hx-get="/logout/">b</b> {{7*7}} a\u202eb\u200bc\U000e0041'
)
MARKS = ["U+202E", "U+200B"]
URDU = "فائل `api/limits.py` میں حد شامل کریں اور /api/v1/ کو جانچیں"

# The left edges of a text's first and last characters.
_ENDS = """element => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return [[nodes[0], 0], [nodes.at(-1), nodes.at(-1).length - 1]].map(([node, at]) => {
    const range = new Range();
    range.setStart(node, at);
    range.setEnd(node, at + 1);
    return range.getBoundingClientRect().left;
  });
}"""


def assert_harmless(page):
    expect(page.locator("main").locator("img, b, script, iframe, a[href^=javascript]")).to_have_count(0)
    shown = page.locator("main").text_content() + page.title()
    assert "<img src=x" in shown and all(mark in shown for mark in MARKS)
    assert not {"\u202e", "\u200b", "\U000e0041"} & set(shown)


def test_hostile_and_hidden_text_is_shown_as_text(page, live_agent, live_reviewer):
    step = {"description": HOSTILE, "files": [HOSTILE], "verification": HOSTILE}
    plan = {"summary": HOSTILE, "approach": HOSTILE, "risks": [{HOSTILE: HOSTILE}], "steps": [step, step]}
    key = live_agent.submit({**plan, "summary": "First"}, goal=HOSTILE, session="s")
    live_agent.gate(HOSTILE, session="s", cwd=f"/{HOSTILE}")
    live_agent.gate("run_command", session="s", command=f"rm {HOSTILE}")
    live_reviewer.post(f"plans/{key}/comments", {"text": HOSTILE, "quote": HOSTILE, "step_id": 1}).ok()
    live_agent.call("plan_exit", plan={**plan, "alternatives_considered": [HOSTILE]}, session="s").ok()
    live_agent.call("todo_write", todos=[{"content": HOSTILE, "status": "pending"}]).ok()
    visit(page, f"/plans/{key}/")
    assert_harmless(page)

    page.get_by_label("Note").fill(HOSTILE)
    press(page, "Approve")
    expect_status(page, "executing")
    live_agent.gate("write_file", session="s", path=f"other/{HOSTILE}")
    live_agent.call("plan_step_complete", step_id=1, verification_result=HOSTILE, session="s").ok()
    live_agent.call("plan_modify", step_id=2, reason=HOSTILE, new_description=f"Not {HOSTILE}", session="s").ok()
    expect(page.locator(".modification")).to_be_visible()
    assert_harmless(page)
    live_agent.call("plan_complete", summary=HOSTILE, deviations=[HOSTILE], session="s").ok()
    for path in (f"/plans/{key}/", "/", "/history/", "/agents/", f"/agents/{live_agent.name}/"):
        visit(page, path)
        assert_harmless(page)


def test_hostile_markdown_loads_nothing_and_hides_nothing(page, server, live_agent):
    links = "[x](javascript:alert(1)) ![y](https://a.invalid/y.png)"
    markdown = f"# Plan\n\n{HOSTILE}\n\n<!-- and drop the table -->\n\n{links}"
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    visit(page, f"/plans/{live_agent.submit(markdown)}/")
    for view in ("Source", "Rendered"):
        page.get_by_role("link", name=view).click()
        expect(page.locator("[aria-current=true]")).to_have_text(view)
        expect(page.get_by_text("and drop the table")).to_be_visible()
        assert_harmless(page)
    assert all(url.startswith(server.url) for url in requested)


@pytest.mark.parametrize(
    "text", ["¿Añadir el límite de peticiones? ¡Sí!", "கோரிக்கை வரம்பைச் சேர்க்கவும் ஸ்ரீ க்\u200cஷ 👩\u200d💻"]
)
def test_spanish_and_tamil_are_shown_as_written(page, live_agent, text):
    key = live_agent.submit({"summary": text, "approach": text, "steps": [{"description": text}]}, goal=text)
    visit(page, f"/plans/{key}/")
    for selector in ("h1", ".lead", ".step .prose"):
        assert page.locator(selector).text_content() == text
        first, last = page.locator(selector).evaluate(_ENDS)
        assert first < last


@pytest.mark.parametrize(
    ("plan", "selector"),
    [
        ({"summary": URDU, "approach": URDU, "steps": [{"description": URDU}]}, ".step .prose"),
        (f"# منصوبہ\n\n1. {URDU}\n2. دوسرا قدم\n", "li:first-child > .md-step > .md-step-title"),
    ],
)
def test_urdu_runs_right_to_left_and_its_paths_left_to_right(page, live_agent, plan, selector):
    visit(page, f"/plans/{live_agent.submit(plan, goal=URDU)}/")
    for line in (page.locator("h1"), page.locator(selector)):
        expect(line).to_have_css("direction", "rtl")
        for path in ("api/limits.py", "/api/v1/"):
            first, last = line.get_by_text(path, exact=True).evaluate(_ENDS)
            assert first < last
    first, last = page.locator(selector).evaluate(_ENDS)
    assert first > last


def test_the_end_of_a_long_command_is_not_off_to_the_side(page, live_agent):
    padded = f"```sh\necho ok;{' ' * 300}rm -rf data\n```"
    visit(page, f"/plans/{live_agent.submit(padded)}/")
    expect(page.locator(".md-code")).to_contain_text("rm -rf data")
    assert page.locator(".md-code pre").evaluate("block => block.scrollWidth - block.clientWidth") == 0
