import pytest
from playwright.sync_api import expect

from tests.browser.scenes import small_plan, todos
from tests.browser.tabs import OTHER_HOST, expect_status, press, select, sign_in, visit
from tests.support.patches import changed
from tests.support.server import Server

LONG_PLAN = small_plan("Many steps.", *((f"Change part {number}", f"part{number}.py") for number in range(1, 41)))


def complete(agent, page, number):
    agent.call("plan_step_complete", step_id=number, verification_result="Fine").ok()
    expect(page.locator(f"#step-{number}.step-completed")).to_be_attached()


@pytest.mark.parametrize("anchors_by_itself", [True, False])
def test_an_update_takes_nothing_from_the_reader(page, live_agent, live_reviewer, anchors_by_itself):
    key = live_agent.submit(LONG_PLAN)
    live_agent.gate("write_file", path="early.py")
    live_reviewer.decide(key, "approve").ok()
    visit(page, f"/plans/{key}/")
    if not anchors_by_itself:
        page.evaluate("() => { CSS.supports = () => false; document.body.style.overflowAnchor = 'none'; }")
    page.locator("#refused summary").click()
    page.get_by_label("Note").fill("Half a thought")
    press(page, "Comment on step 20")
    page.keyboard.type("Use cache")
    for _ in "cache":
        page.keyboard.press("ArrowLeft")
    box = page.locator("#step-20 textarea")

    complete(live_agent, page, 1)
    complete(live_agent, page, 20)
    page.keyboard.type("the ")
    expect(box).to_have_value("Use the cache")
    expect(page.get_by_label("Note")).to_have_value("Half a thought")
    expect(page.locator("#refused details")).to_have_attribute("open", "")
    place = box.bounding_box()["y"]

    select(page.locator("#step-21"), "part 21")
    complete(live_agent, page, 2)
    assert page.evaluate("String(getSelection())") == "part 21"
    assert abs(box.bounding_box()["y"] - place) < 2

    live_agent.call("plan_complete", summary="Enough.").ok()
    expect_status(page, "completed")
    expect(box).to_have_value("Use the cache")
    expect(page.get_by_label("Note")).to_have_value("Half a thought")


def test_writing_the_note_leaves_the_page_where_it_is(page, live_agent):
    visit(page, f"/plans/{live_agent.submit(LONG_PLAN)}/")
    page.evaluate("scrollTo(0, 900)")
    page.keyboard.type("mA note\nof two lines")
    page.keyboard.press("Tab")
    assert page.evaluate("scrollY") == 900


def test_the_inbox_follows_plans_and_todos_and_keeps_the_focus(page, live_agent, live_reviewer):
    visit(page, "/")
    key = live_agent.submit()
    expect(page.locator("#waiting-count")).to_have_text("1")
    page.keyboard.press("j")
    live_reviewer.decide(key, "approve").ok()
    expect(page.locator("#working .plan-executing a")).to_be_focused()
    expect(page).to_have_title("Inbox · Tidepool")
    expect(page.locator("#waiting-count")).to_be_hidden()

    items = [{"content": f"Item {number}", "status": "pending"} for number in range(10)]
    live_agent.call("todo_write", todos=items).ok()
    live_agent.call("todo_write", todos=items[4:5]).ok()
    expect(page.locator(".todo-dropped", has_text="dropped")).to_have_count(9)
    expect(page.get_by_label("0 of 1 done")).to_be_visible()


def test_a_step_does_not_send_the_markdown_again(page, live_agent, live_reviewer):
    key = live_agent.submit("# Limits\n\n## Context\n\nA rare word: quokka.\n\n## Steps\n\n1. Add it\n2. Test it\n")
    live_reviewer.decide(key, "approve").ok()
    visit(page, f"/plans/{key}/")
    with page.expect_response("**/?seen=1*") as update:
        complete(live_agent, page, 1)
    assert "quokka" not in update.value.text()
    expect(page.locator(".markdown")).to_contain_text("quokka")


def test_a_step_sends_only_the_rows_near_it_and_the_page_ends_up_whole(page, live_agent, live_reviewer):
    steps = [{"description": f"Change part {n}.", "depends_on": [1] if n > 1 else []} for n in range(1, 81)]
    key = live_agent.submit({**LONG_PLAN, "steps": steps})
    live_reviewer.decide(key, "approve").ok()
    visit(page, f"/plans/{key}/")
    with page.expect_response("**/?seen=1*") as update:
        complete(live_agent, page, 1)
    assert "Change part 80." not in update.value.text()

    def same_as_a_reload():
        shown = (
            "steps => [steps.innerText, ...[...steps.querySelectorAll('[class]')].map((one) => one.classList.value)]"
        )
        updated = page.locator("#steps").evaluate(shown)
        visit(page, f"/plans/{key}/")
        assert updated == page.locator("#steps").evaluate(shown)

    complete(live_agent, page, 60)
    live_reviewer.post(f"plans/{key}/comments", {"text": "Why?", "step_id": 30}).ok()
    live_agent.call("plan_modify", step_id=79, reason="It is slow.", new_description="Skip it").ok()
    expect(page.locator("#step-79")).to_contain_text("Change asked")
    same_as_a_reload()
    live_reviewer.decide(key, "cancel").ok()
    expect_status(page, "cancelled")
    same_as_a_reload()


def test_a_busy_agent_does_not_make_a_page_hammer_the_server(page, live_agent):
    page.clock.install()
    visit(page, f"/agents/{live_agent.name}/")
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 5)
    fetches = []
    page.on("request", lambda request: fetches.append(request.url))
    for number in range(60):
        live_agent.call("todo_write", todos=todos(0, f"Item {number}")).ok()
        page.evaluate("null")
    assert len(fetches) <= 10
    page.clock.resume()
    expect(page.locator(".todo-active")).to_contain_text("Item 59")


def test_ten_tabs_work_on_a_host_that_is_not_secure(new_context, tmp_path):
    server = Server(tmp_path, workers=1)
    server.env["TIDEPOOL_URL"] = address = f"http://{OTHER_HOST}:{server.port}"
    with server:
        agent, reviewer = server.agent("builder"), server.person("ana")
        context = new_context(base_url=address)
        tabs = [context.new_page() for _ in range(10)]
        tabs[0].goto("/")
        sign_in(tabs[0], reviewer.name)
        expect(tabs[0]).to_have_title("Inbox · Tidepool")
        assert not tabs[0].evaluate("isSecureContext")
        key = agent.submit()
        for tab in tabs:
            visit(tab, f"/plans/{key}/")
        tabs.pop(0).close()
        press(tabs[-1], "Approve")
        for tab in tabs:
            expect_status(tab, "executing")


def test_a_browser_without_shared_workers_is_live_too(page, live_agent):
    page.add_init_script("delete window.SharedWorker")
    visit(page, "/")
    live_agent.submit()
    expect(page.locator(".plan-awaiting_approval")).to_be_visible()


def test_a_page_says_when_it_is_offline_and_catches_up(page, live_agent):
    visit(page, "/")
    page.context.set_offline(True)
    expect(page.get_by_text("You are offline")).to_be_visible()
    live_agent.submit()
    page.context.set_offline(False)
    expect(page.locator(".plan-awaiting_approval")).to_be_visible()
    expect(page.get_by_text("You are offline")).to_be_hidden()


def test_a_tab_says_when_another_has_signed_out(page):
    other = page.context.new_page()
    visit(page, "/")
    visit(other, "/")
    other.get_by_label("Menu for").click()
    press(other, "Sign out")
    expect(page.get_by_text("You have been signed out")).to_be_visible()


def test_a_slow_answer_for_the_page_does_not_bring_back_old_todos(page, live_agent):
    visit(page, f"/plans/{live_agent.submit()}/")
    held = []
    page.route("**/plans/*/?*", lambda route: held.append((route, route.fetch())), times=1)
    live_agent.gate("write_file", path="early.py")
    while not held:
        page.wait_for_timeout(50)
    live_agent.call("todo_write", todos=todos(0, "Add the bucket")).ok()
    expect(page.locator(".todo-active")).to_contain_text("Add the bucket")
    [(route, old_page)] = held
    route.fulfill(response=old_page)
    expect(page.locator("#refused")).to_contain_text("early.py")
    expect(page.locator(".todo-active")).to_contain_text("Add the bucket")


def test_a_page_follows_its_readers_role(page, server, project, live_agent, live_reviewer):
    def give(role):
        assert server.run("user", "role", live_reviewer.name, role, "--project", project).returncode == 0

    visit(page, f"/plans/{live_agent.submit()}/")
    notice, approve = page.get_by_text("You no longer have access"), page.get_by_role("button", name="Approve")
    expect(approve).to_be_visible()
    give("none")
    expect(notice).to_be_visible()
    give("viewer")
    expect(notice).to_be_hidden()
    expect(approve).to_be_hidden()
    give("reviewer")
    expect(approve).to_be_visible()


def running(agent, reviewer, plan=LONG_PLAN, **common):
    key = agent.submit(plan, **common)
    reviewer.decide(key, "approve").ok()
    agent.call("plan_status", **common).ok()
    changed(agent, {"part1.py": (None, "one\n")}, **common)
    return key


def test_the_inbox_follows_the_files_of_a_result_but_not_of_a_running_plan(page, live_agent, live_reviewer):
    running(live_agent, live_reviewer, session="busy")
    key = running(live_agent, live_reviewer, session="done")
    live_agent.call("plan_complete", summary="Done.", session="done").ok()
    visit(page, "/")
    page.wait_for_timeout(1000)  # for the refresh that follows connecting
    fetched = []
    page.on("request", lambda request: "/inbox/plans/" in request.url and fetched.append(request))
    changed(live_agent, {"part1.py": (None, "other\n")}, session="busy")
    live_agent.call("todo_write", todos=todos(0, "Add the bucket"), session="busy").ok()
    expect(page.locator(".todo-active")).to_contain_text("Add the bucket")
    assert fetched == []
    changed(live_agent, {"part2.py": (None, "two\n")}, session="done")
    expect(page.locator(f"#row-{key} .size")).to_contain_text("2 files")


def test_the_inbox_counts_a_change_that_came_while_the_results_row_was_on_its_way(page, live_agent, live_reviewer):
    key = running(live_agent, live_reviewer, session="done")
    visit(page, "/")
    page.wait_for_timeout(1000)
    held = []
    page.route("**/inbox/plans/*", lambda route: held.append((route, route.fetch())), times=1)
    live_agent.call("plan_complete", summary="Done.", session="done").ok()
    while not held:
        page.wait_for_timeout(50)
    changed(live_agent, {"part2.py": (None, "two\n")}, session="done")
    live_agent.call("todo_write", todos=todos(0, "Tidy up"), session="done").ok()
    expect(page.locator(".todo-active")).to_contain_text("Tidy up")
    [(route, old_inbox)] = held
    route.fulfill(response=old_inbox)
    expect(page.locator(f"#row-{key} .size")).to_contain_text("2 files")


@pytest.mark.parametrize("how", ["sent back", "edited", "modified"])
def test_an_overlap_appears_when_a_person_brings_it_about(page, live_agent, live_reviewer, how):
    shared, apart = (small_plan("A change.", ("Change it", path)) for path in ("shared.py", "apart.py"))
    if how == "edited":
        other = live_agent.submit("# Other\n\n1. Change `apart.py`.\n", session="other")
        action = f"plans/{other}/revisions", {"revision": 1, "markdown": "# Other\n\n1. Change `shared.py`.\n"}
    elif how == "modified":
        running(live_agent, live_reviewer, apart, session="other")
        change = {"step_id": 1, "reason": "It moved.", "new_description": "Change it", "new_files": ["shared.py"]}
        asked = live_agent.call("plan_modify", **change, session="other")["plan"]["modifications"][0]["id"]
        action = f"deviations/{asked}/decision", {"decision": "approve"}
    else:
        other = running(live_agent, live_reviewer, shared, session="other")
        live_agent.call("plan_complete", summary="Done.", session="other").ok()
        digest = live_reviewer.get(f"plans/{other}/changes")["digest"]
        action = f"plans/{other}/decision", {"decision": "send_back", "digest": digest, "note": "Go on."}
    visit(page, f"/plans/{live_agent.submit(shared, session='mine')}/")
    page.wait_for_timeout(1000)  # for the refresh that follows connecting
    expect(page.get_by_text("also touches")).to_be_hidden()
    live_reviewer.post(*action).ok()
    expect(page.get_by_text("also touches")).to_be_visible()
