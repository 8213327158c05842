import pytest
from playwright.sync_api import expect

from tests.browser.tabs import expect_status, press, signed_in, visit
from tests.support.callers import PLAN

MARKDOWN = """# Limits

Keep clients within bounds.

## Steps

1. Add the bucket in `api/limits.py`
2. Drop the old table in `db/drop.sql`
   - It is large
3. Wire it into `api/app.py`

## Files

- `api/limits.py`: new
- `db/drop.sql`: new
"""


def edit(page, key):
    visit(page, f"/plans/{key}/")
    page.keyboard.press("e")
    page.wait_for_url("**/edit/*")
    expect(page.locator("body")).to_have_attribute("data-connection", "live")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_step_is_struck_and_another_edited_and_that_is_approved(
    new_context, server, live_agent, live_reviewer, scripts
):
    context = new_context(base_url=server.url, java_script_enabled=scripts, viewport={"width": 320, "height": 640})
    page = signed_in(context, server, live_reviewer.name).new_page()
    page.goto(f"/plans/{live_agent.submit({**PLAN, 'files_to_create': ['api/limits.py']})}/")
    page.get_by_role("link", name="Edit").click()
    page.wait_for_url("**/edit/*")
    page.get_by_label("Strike step 1").check()
    page.get_by_label("Description of step 2").fill("Wire it in, behind a flag")
    page.get_by_label("Files of step 2").fill("api/app.py\napi/flags.py")
    page.get_by_label("Verification of step 2").fill("make test")
    if not scripts:
        press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text("make test")
    expect(page.locator("#dropped code")).to_have_text("api/limits.py")
    press(page, "Save edits")
    expect(page.locator(".changes")).to_contain_text(f"{live_reviewer.name} wrote revision 2")
    expect(page.locator("#revisions")).to_contain_text(f"Edited by {live_reviewer.name}")
    expect(page.get_by_text("Your unsaved edits")).to_have_count(0)
    press(page, "Approve")
    expect_status(page, "executing")

    plan = live_agent.call("plan_status")["plan"]
    assert (plan["revision"], [step["id"] for step in plan["steps"]]) == (2, [2, 3])
    assert plan["steps"][0].items() >= {"files": ["api/app.py", "api/flags.py"], "depends_on": []}.items()
    assert 'do not do it: "Add the bucket"' in plan["comments"][0]["text"]
    assert not live_agent.gate("write_file", path="api/limits.py")["allow"]


def test_markdown_is_edited_and_struck_by_keyboard_and_the_draft_survives(page, live_agent):
    edit(page, live_agent.submit(MARKDOWN))
    page.get_by_label("Markdown").fill(MARKDOWN.replace("within bounds", "at 100 a minute"))
    for key in ("Tab", "Space", "Enter", "Tab", "Enter"):  # strike step 1, undo that, strike step 2
        page.keyboard.press(key)
    page.get_by_role("link", name="Back").click()
    page.get_by_role("link", name="Your unsaved edits").click()
    page.wait_for_url("**/edit/*")
    page.reload()
    expect(page.locator("#dropped code")).to_have_text("db/drop.sql")
    page.get_by_label("Markdown").press("Control+Enter")
    expect(page.locator(".markdown")).to_contain_text("at 100 a minute")
    expect(page.locator(".markdown")).not_to_contain_text("drop.sql")
    expect(page.locator(".markdown")).not_to_contain_text("It is large")
    assert len(live_agent.call("plan_status")["plan"]["steps"]) == 2


def test_my_edits_are_applied_to_a_revision_that_the_agent_submits_meanwhile(page, live_agent):
    key = live_agent.submit()
    edit(page, key)
    page.get_by_label("Description of step 3").fill("Document it briefly")
    page.get_by_label("Strike step 1").check()
    steps = [{"description": step["description"], "files": step["files"]} for step in PLAN["steps"]]
    live_agent.submit({**PLAN, "steps": [{"description": "Measure first"}, *steps]})
    expect(page.get_by_text("has written revision 2 meanwhile")).to_be_visible()
    page.goto(f"/plans/{key}/edit/")
    expect(page.get_by_label("Description of step 3")).to_have_value("Document it briefly")
    press(page, "Save edits")
    expect(page.get_by_text("The last that you saw was revision 1")).to_be_visible()
    described = [step["description"] for step in live_agent.call("plan_status")["plan"]["steps"]]
    assert described == ["Measure first", "Wire it in", "Document it briefly"]


def test_a_colleagues_edit_and_mine_are_both_kept(page, server, live_agent):
    key = live_agent.submit(MARKDOWN)
    edit(page, key)
    page.get_by_label("Markdown").fill(MARKDOWN.replace("within bounds", "at 100 a minute"))
    colleague = server.person(f"{live_agent.name}-bo", admin=True)
    colleague.post(f"plans/{key}/revisions", {"revision": 1, "markdown": MARKDOWN.replace("Wire", "Plug")}).ok()
    expect(page.get_by_text(f"{colleague.name} has written revision 2")).to_be_visible()
    press(page, "Save edits")
    expect(page.locator(".markdown")).to_contain_text("at 100 a minute")
    expect(page.locator(".markdown")).to_contain_text("Plug it")


def test_my_edits_outlive_an_approval_until_i_discard_them(page, live_agent, live_reviewer):
    key = live_agent.submit()
    edit(page, key)
    page.get_by_label("Description of step 1").fill("Add a leaky bucket")
    live_reviewer.decide(key, "approve").ok()
    expect(page.get_by_role("button", name="Save edits")).to_be_disabled()
    page.reload()
    expect(page.get_by_label("Description of step 1")).to_have_value("Add a leaky bucket")
    press(page, "Discard…")
    page.get_by_role("link", name="Discard them").click()
    expect_status(page, "executing")
    expect(page.locator("#edit")).to_be_hidden()
