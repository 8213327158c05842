"""A Markdown plan's steps, where its text has them."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.tabs import press, select, visit

PLAN = (Path(__file__).parents[1] / "markdown/plans/claude-code.md").read_text(encoding="utf-8")


def test_a_step_is_commented_on_and_followed_in_its_place(page, live_agent, live_reviewer):
    key = live_agent.submit(PLAN)
    visit(page, f"/plans/{key}/#step-1")
    expect(page.locator("#attention")).to_contain_text("Is three tries enough?")
    expect(page.locator(".reading").get_by_text("Use the queue")).to_have_count(2)  # the heading, and Contents
    page.locator("#step-1").focus()
    page.keyboard.type("jcKeep the alias")
    press(page, "Save comment")
    expect(page.locator(".markdown #step-2 .comment")).to_contain_text("Keep the alias")
    select(page.locator(".markdown"), "amber light")
    page.keyboard.type("cWhich light?")
    press(page, "Save comment")
    expect(page.locator(".md-step:has(#step-3) .comment")).to_contain_text("Which light?")

    page.locator(".markdown").evaluate("text => (text.dataset.same = 'yes')")
    live_reviewer.decide(key, "approve").ok()
    live_agent.call("plan_step_complete", step_id=1, verification_result="3 passed").ok()
    expect(page.locator(".markdown #step-1.is-completed")).to_contain_text("3 passed")
    expect(page.locator(".markdown #step-2")).to_contain_text("Next")
    live_agent.call("plan_modify", step_id=3, reason="No docs", new_description="Put up a sign").ok()
    expect(page.locator(".markdown #step-3")).to_contain_text("Change asked")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".markdown #step-3 .amended")).to_contain_text("Put up a sign")
    expect(page.locator(".markdown")).to_have_attribute("data-same", "yes")
    expect(page.locator(".step")).to_have_count(3)
    expect(page.locator(".markdown .comment")).to_have_count(2)


def test_steps_with_no_place_are_listed_and_keep_their_words(page, live_agent, live_reviewer):
    key = live_agent.submit("---\ntodos:\n  - Add the flag\n  - Test the flag\n---\n\n# Flags\n")
    visit(page, f"/plans/{key}/")
    live_reviewer.decide(key, "approve").ok()
    expect(page.locator("#steps #step-1.is-next .words")).to_have_text("Add the flag")


def test_a_wide_table_scrolls_on_a_small_phone(page, live_agent):
    page.set_viewport_size({"width": 320, "height": 640})
    visit(page, f"/plans/{live_agent.submit(PLAN)}/")
    assert page.get_by_role("cell", name="Jobs older than").bounding_box()["width"] > 200
    assert page.locator(".md-scroll").evaluate("box => box.clientWidth < 320 && box.scrollWidth > box.clientWidth")
