import pytest
from playwright.sync_api import expect

from tests.browser.tabs import expect_status, press, signed_in, visit
from tests.support.callers import PLAN

REVISED = {**PLAN, "summary": "Also drop the users table."}


@pytest.fixture
def key(page, live_agent):
    key = live_agent.submit()
    visit(page, f"/plans/{key}/")
    return key


def state(agent):
    return agent.call("plan_status")["plan"]


@pytest.mark.parametrize("scripts", [True, False])
def test_every_decision_works_with_and_without_javascript(new_context, server, live_agent, live_reviewer, scripts):
    context = new_context(base_url=server.url, java_script_enabled=scripts)
    page = signed_in(context, server, live_reviewer.name).new_page()

    def decide(label, status):
        page.goto(state(live_agent)["url"])
        page.get_by_label("Note").fill(f"To {label}\nplease")
        press(page, label)
        expect(page.locator("#plan").get_by_text(f"To {label}").and_(page.locator(".prose"))).to_be_visible()
        expect_status(page, status)
        plan = state(live_agent)
        noted = plan["modifications"][-1] if label.endswith(" change") else plan["decision"]
        assert (plan["status"], noted["note"]) == (status, f"To {label}\nplease")

    live_agent.submit()
    decide("Request changes", "planning")
    live_agent.submit(REVISED)
    decide("Approve", "executing")
    for label in ("Reject change", "Approve change"):
        live_agent.call("plan_modify", step_id=1, reason="It is slow.", new_description=f"Try {len(label)}").ok()
        decide(label, "executing")
    assert [change["status"] for change in state(live_agent)["modifications"]] == ["rejected", "approved"]
    decide("Pause", "paused")
    decide("Resume", "executing")
    decide("Cancel plan", "cancelled")
    live_agent.submit()
    decide("Reject", "rejected")


def test_an_unseen_revision_cannot_be_approved(page, key, live_agent):
    page.get_by_label("Note").fill("Looks safe.")
    live_agent.submit(REVISED)
    expect(page.get_by_text("A new revision has arrived")).to_be_visible()
    expect(page.locator("#plan")).not_to_contain_text("users table")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("That was for revision 1, but the plan is at revision 2")
    expect(page.get_by_label("Note")).to_have_value("Looks safe.")
    assert state(live_agent)["status"] == "awaiting_approval"

    page.get_by_role("link", name="Read revision 2").click()
    expect(page.locator(".changes")).to_contain_text("users table")
    press(page, "Approve")
    expect_status(page, "executing")
    assert state(live_agent)["decision"].items() >= {"revision": 2, "note": "Looks safe."}.items()


def test_the_first_revision_appears_by_itself(page, live_agent):
    visit(page, live_agent.call("plan_enter", goal="Add rate limiting")["plan"]["url"])
    onward = page.get_by_role("link", name="Back to the inbox").bounding_box()
    live_agent.submit("# Limits\n\n1. Add the bucket\n2. Wire it in\n")
    expect(page.locator(".markdown")).to_contain_text("Add the bucket")
    assert page.get_by_role("button", name="Approve").bounding_box()["x"] > onward["x"] + onward["width"]
    press(page, "Approve")
    expect_status(page, "executing")


def test_a_replaced_modification_does_not_slide_under_the_button(page, key, live_agent):
    press(page, "Approve")
    expect_status(page, "executing")
    live_agent.call("plan_modify", step_id=1, reason="It is slow.", new_description="Use a counter").ok()
    button = page.get_by_role("button", name="Approve change")
    button.hover()
    before = button.bounding_box()
    live_agent.call("plan_modify", step_id=1, reason="It is slow.", new_description="Drop the table").ok()
    expect(page.locator(".modification").first).to_contain_text("Withdrawn")
    page.mouse.click(before["x"] + 10, before["y"] + 10)
    assert abs(button.bounding_box()["y"] - before["y"]) > before["height"]
    assert [change["status"] for change in state(live_agent)["modifications"]] == ["withdrawn", "pending"]


def test_nor_does_one_that_follows_a_colleagues_decision(page, key, server, live_agent):
    press(page, "Approve")
    expect_status(page, "executing")
    for step in (1, 3):
        asked = live_agent.call("plan_modify", step_id=step, reason="It is slow.", new_description="Use a counter")
    buttons = page.get_by_role("button", name="Approve change")
    expect(buttons).to_have_count(2)
    first = min(change["id"] for change in asked["plan"]["modifications"])
    before = buttons.last.bounding_box()
    server.person(f"{live_agent.name}-lead", admin=True).post(
        f"deviations/{first}/decision", {"decision": "approve"}
    ).ok()
    expect(page.locator(".modification").first).to_contain_text(f"Approved by {live_agent.name}-lead")
    assert buttons.bounding_box()["y"] == pytest.approx(before["y"], abs=4)


def test_what_is_typed_while_a_decision_is_on_its_way_is_kept(page, key, live_agent):
    held = []
    page.route("**/decision/*", lambda route: held.append(route))
    page.get_by_label("Note").fill("Go.")
    press(page, "Approve")
    page.get_by_label("Note").fill("Go.But slowly.")
    held[0].continue_()
    expect_status(page, "executing")
    expect(page.get_by_label("Note")).to_have_value("But slowly.")
    assert state(live_agent)["decision"]["note"] == "Go."


def test_a_double_click_decides_once(page, key, live_agent, live_reviewer):
    live_reviewer.decide(key, "approve").ok()
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("button", name="Resume").dispatch_event("click", {"detail": 2})
    live_reviewer.post(f"plans/{key}/comments", {"text": "Still paused?"}).ok()
    expect(page.get_by_text("Still paused?")).to_be_visible()
    assert state(live_agent)["status"] == "paused"


def test_the_queue_is_worked_from_the_keyboard(page, live_agent):
    first, second = (live_agent.submit(goal=goal, session=goal) for goal in ("First", "Second"))
    visit(page, "/")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next row or step")
    for key in ("Escape", "j", "j", "k", "o"):
        page.keyboard.press(key)
    page.wait_for_url(f"**/plans/{first}/")
    page.keyboard.type("jjcjust a remark? go ahead, or x it")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#step-2 .comment")).to_contain_text("just a remark? go ahead, or x it")
    page.keyboard.press("a")
    expect_status(page, "awaiting_approval")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Next waiting plan")).to_be_focused()
    page.keyboard.press("n")
    page.wait_for_url(f"**/plans/{second}/")
    page.keyboard.type("mnarrow it")
    for key in ("Escape", "r", "Enter"):
        page.keyboard.press(key)
    expect_status(page, "planning")
    assert live_agent.call("plan_status", session="Second")["plan"]["decision"]["note"] == "narrow it"
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_enter_that_picks_an_input_method_candidate_submits_nothing(page, key, live_agent):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    devtools = page.context.new_cdp_session(page)

    def pick_candidate(field, modifiers=0):
        field.focus()
        devtools.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
        enter = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229, "modifiers": modifiers}
        devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **enter})
        devtools.send("Input.insertText", {"text": "日本"})
        expect(field).to_have_value("日本")

    pick_candidate(page.get_by_label("Note"))
    pick_candidate(page.get_by_label("Comment on the whole plan"), modifiers=2)
    visit(page, f"/agents/{live_agent.name}/")
    pick_candidate(page.get_by_label("New todo"))
    assert posts == []

    page.keyboard.press("Enter")
    expect(page.locator(".todo-pending")).to_contain_text("日本")
    expect(page.get_by_label("New todo")).to_have_value("")
