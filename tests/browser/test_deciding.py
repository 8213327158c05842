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
        if label == "Cancel plan":
            page.get_by_text("Cancel this plan").click()
        if label == "Approve":
            press(page, "Read revision 2")
            expect(page.locator("#unseen-revision")).to_be_hidden()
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
    expect(page.get_by_role("dialog")).to_contain_text("Next row, step or file")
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


@pytest.mark.parametrize("scripts", [True, False])
@pytest.mark.parametrize("way", ["back", "reload", "second tab"])
def test_a_page_that_loads_a_newer_revision_asks_for_a_step(
    new_context, server, live_agent, live_reviewer, way, scripts
):
    context = signed_in(new_context(base_url=server.url, java_script_enabled=scripts), server, live_reviewer.name)
    page, path = context.new_page(), f"/plans/{live_agent.submit()}/"
    page.goto(path)
    if way == "back":
        page.get_by_role("link", name="History").click()
        page.wait_for_url("**/history/")
    live_agent.submit(REVISED)
    live_agent.submit({**REVISED, "approach": "Quietly."})
    page = context.new_page() if way == "second tab" else page
    {"back": page.go_back, "reload": page.reload, "second tab": lambda: page.goto(path)}[way]()
    page.reload()

    expect(page.get_by_text("The last that you saw was revision 1")).to_be_visible()
    expect(page.locator(".changes")).to_contain_text("users table")
    page.get_by_label("Note").fill("Fine.")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was approved")
    press(page, "Read revision 3")
    expect(page.locator("#unseen-revision")).to_be_hidden()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator(".changes")).to_contain_text("Changes since revision 1")
    page.wait_for_load_state()
    press(page, "Approve")
    expect_status(page, "executing")
    assert state(live_agent)["decision"].items() >= {"revision": 3, "note": "Fine."}.items()


def test_note_tab_enter_ends_no_plan(page, key, live_agent, live_reviewer):
    def note_tab_enter():
        page.get_by_label("Note").fill("Hm.")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")

    expect(page.get_by_text("Cancel")).to_have_count(0)
    note_tab_enter()
    expect_status(page, "planning")
    live_agent.submit(REVISED)
    live_reviewer.decide(key, "approve", 2).ok()
    visit(page, f"/plans/{key}/")
    expect(page.get_by_role("button", name="Cancel plan")).to_be_hidden()
    note_tab_enter()
    expect_status(page, "paused")


def test_request_changes_needs_words_and_the_refusal_leaves(page, key, live_agent):
    press(page, "Request changes")
    expect(page.get_by_role("alert")).to_contain_text("Say what the agent should change")
    page.get_by_label("Comment on the whole plan").fill("Smaller.")
    expect(page.get_by_role("alert")).to_be_hidden()
    press(page, "Add comment")
    press(page, "Request changes")
    expect_status(page, "planning")


def test_a_refusal_leaves_when_the_plan_moves_on(page, key, live_reviewer):
    press(page, "Request changes")
    expect(page.get_by_role("alert")).to_be_visible()
    live_reviewer.decide(key, "approve").ok()
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize("width", [320, 1280])
def test_a_late_click_on_pause_does_not_resume(page, key, server, live_agent, width):
    page.set_viewport_size({"width": width, "height": 700})
    press(page, "Approve")
    pause = page.get_by_role("button", name="Pause").bounding_box()
    server.person(f"{live_agent.name}-bo", admin=True).decide(key, "pause").ok()
    resume = page.get_by_role("button", name="Resume").bounding_box()
    assert resume["x"] >= pause["x"] + pause["width"]
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_button_that_takes_anothers_place_takes_no_click_at_first(page, key, live_agent, live_reviewer):
    page.set_viewport_size({"width": 320, "height": 700})
    page.evaluate(
        """() => document.addEventListener("tidepool:updated", () => {
          setTimeout(() => document.querySelector("[value=pause]")?.click()); // as early as a real click can come
        })"""
    )
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    live_reviewer.decide(key, "approve").ok()
    expect_status(page, "executing")
    expect(page.get_by_role("button", name="Pause")).to_be_enabled()
    assert posts == []
    press(page, "Pause")
    expect_status(page, "paused")


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_a_colleagues_decision_is_announced_and_my_text_is_kept(page, key, server, live_agent, decision):
    page.get_by_label("Note").fill("Mind the cache")
    colleague = server.person(f"{live_agent.name}-bo", admin=True)
    colleague.decide(key, decision).ok()
    expect(page.locator("#overtaken")).to_contain_text(f"ed by {colleague.name} while you had this open")
    expect(page.get_by_text("What you typed is kept")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("Mind the cache")
    if decision == "approve":
        press(page, "Send my note as a comment")
        expect(page.locator(".comment")).to_contain_text("Mind the cache")
        expect(page.get_by_label("Note")).to_have_value("")


def test_n_walks_through_every_waiting_plan(page, live_agent):
    keys = [live_agent.submit(goal=name, session=name) for name in "abcd"]
    visit(page, f"/plans/{keys[0]}/")
    for key in [*keys[1:], *keys[:2]]:
        page.keyboard.press("n")
        page.wait_for_url(f"**/plans/{key}/")
    press(page, "Approve")
    expect(page.get_by_role("link", name="Next waiting plan")).to_have_attribute("href", f"/plans/{keys[2]}/")


def test_approve_is_whole_on_the_narrowest_phone(page, key):
    page.set_viewport_size({"width": 320, "height": 568})
    for button in page.locator("#decision button").all():
        box = button.bounding_box()
        assert 0 <= box["x"] <= 320 - box["width"]
        assert button.evaluate("button => button.scrollWidth <= button.clientWidth")


def test_a_markdown_plans_approved_change_is_compared_and_its_old_revision_has_no_progress(
    page, live_agent, live_reviewer
):
    key = live_agent.submit("# Limits\n\n1. Add the bucket\n2. Wire it in\n")
    live_reviewer.decide(key, "approve").ok()
    live_agent.call("plan_step_complete", step_id=1, verification_result="Done").ok()
    asked = live_agent.call("plan_modify", step_id=2, reason="Slow.", new_description="Wire it in lazily")
    live_reviewer.post(f"deviations/{asked['plan']['modifications'][0]['id']}/decision", {"decision": "approve"}).ok()
    visit(page, f"/plans/{key}/")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".changes ins")).to_contain_text("lazily")
    page.get_by_role("link", name="Revision 1", exact=True).click()
    expect(page.get_by_text("This is an earlier revision")).to_be_visible()
    expect(page.locator(".masthead progress, .is-next, .is-completed")).to_have_count(0)


def test_pause_claims_a_hold_only_where_there_is_one(page, key, live_agent):
    press(page, "Approve")
    expect(page.locator("#pause-does")).to_have_text("Agent is told to wait")
    live_agent.gate("read_file", path="a.py")
    page.reload()
    expect(page.locator("#pause-does")).to_have_text("Agent can’t write")


def test_cancelling_is_not_told_as_withdrawing_the_agents_request(page, key, live_agent):
    press(page, "Approve")
    expect_status(page, "executing")
    live_agent.call("plan_modify", step_id=1, reason="It is slow.", new_description="Use a counter").ok()
    page.get_by_text("Cancel this plan").click()
    press(page, "Cancel plan")
    expect(page.locator("#timeline")).to_contain_text("closed the request to change step 1")
    expect(page.locator("#timeline")).not_to_contain_text("withdrew")
