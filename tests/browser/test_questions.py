"""Answering an agent's questions, and being notified of them."""

from playwright.sync_api import expect

from tests.browser.tabs import press, visit


def ask(agent, question, session="one", **more):
    return agent.call("plan_ask", question=question, session=session, **more)["questions"][-1]["id"]


def answers(agent, session="one"):
    return [each["answer"] for each in agent.call("plan_status", session=session)["questions"]]


def test_a_double_click_answers_one_question(page, live_agent):
    visit(page, "/")
    for session in ("one", "two"):
        ask(live_agent, f"Go on with {session}?", session, options=["Yes", "No"])
    expect(page.locator("#waiting-count")).to_have_text("2")
    page.get_by_role("button", name="Yes").first.dblclick(delay=150)
    expect(page.locator(".fate")).to_contain_text("answered: Yes")
    expect(page.locator("#waiting-count")).to_have_text("1")
    assert (answers(live_agent), answers(live_agent, "two")) == (["Yes"], [None])
    expect(page.get_by_text("Go on with one?")).to_be_hidden()
    press(page, "Dismiss")
    expect(page.locator(".fate")).to_contain_text("Dismissed by")


def test_typed_text_outlasts_a_reload_and_a_colleagues_answer(page, server, project, live_agent):
    number = ask(live_agent, "Which store?")
    visit(page, "/")
    page.keyboard.press("n")
    page.keyboard.press("Tab")
    page.keyboard.type("Redis, because")
    visit(page, "/")
    colleague = server.person(f"colleague-of-{project}", project=project)
    colleague.post(f"questions/{number}/answer", {"text": "PostgreSQL"}).ok()
    expect(page.locator(".fate")).to_contain_text(f"{colleague.name} answered: PostgreSQL")
    expect(page.get_by_label("Your answer")).to_have_value("Redis, because")
    expect(page.get_by_text("Your text was not sent.")).to_be_visible()
    press(page, "Discard")
    expect(page.get_by_label("Your answer")).to_be_hidden()


def test_an_answer_on_the_plans_page_joins_the_conversation(page, live_agent):
    visit(page, f"/plans/{live_agent.submit(session='one')}/")
    ask(live_agent, "Which store?")
    press(page, "Answer")
    expect(page.locator(".problem")).to_have_text("Type an answer first.")
    page.get_by_label("Your answer").fill("Redis")
    page.keyboard.press("Enter")
    said = page.locator("#conversation .said")
    expect(said).to_contain_text("Not yet with the agent")
    expect(page.get_by_label("Your answer")).to_be_hidden()
    assert answers(live_agent) == ["Redis"]
    expect(said).not_to_contain_text("Not yet with the agent")


def test_notifications_are_opt_in_and_come_from_a_service_worker(page, live_agent):
    page.context.grant_permissions(["notifications"])
    page.add_init_script(
        # As on Android, where there may be no shared worker either.
        "delete window.SharedWorker;"
        "window.Notification = class extends Notification { constructor() { throw new TypeError('Illegal'); } };"
        "window.shown = []; const show = ServiceWorkerRegistration.prototype.showNotification;"
        "ServiceWorkerRegistration.prototype.showNotification = async function (title, options) {"
        "await show.call(this, title, options); shown.push([options.body, options.data]); }"
    )
    visit(page, "/")
    live_agent.submit(goal="Unasked", session="one")
    expect(page.get_by_text("Unasked")).to_be_visible()
    with page.context.expect_event("serviceworker") as started:
        press(page, "Notify me")
    expect(page.get_by_role("button", name="Notifications on")).to_be_visible()
    key = live_agent.submit(session="two")
    page.wait_for_function("() => shown.length")
    number = ask(live_agent, "Which store?", "three")
    page.wait_for_function("() => shown.length > 1")
    urls = [f"/plans/{key}/", f"/#question-{number}"]
    assert page.evaluate("shown") == [["Add rate limiting", urls[0]], ["Which store?", urls[1]]]

    # Only a real click may open or focus a window, so those two calls are noted instead.
    click = """async (url) => {
      let done, did;
      clients.openWindow = (opened) => (did = `open ${opened.pathname}`);
      WindowClient.prototype.focus = function () { did = `focus ${new URL(this.url).pathname}`; };
      const more = { notification: { data: url, close() {} }, waitUntil: (work) => (done = work) };
      dispatchEvent(Object.assign(new Event("notificationclick"), more));
      await done;
      return did;
    }"""
    assert [started.value.evaluate(click, url) for url in urls] == [f"open {urls[0]}", "focus /"]


def test_a_terminals_question_takes_several_options(page, live_agent, live_reviewer):
    visit(page, "/")
    asked = {"text": "Which totals?", "options": ["Lines", "Tax", "Invoice"], "multiple": True}
    dialog = {"id": "d", "kind": "question", "questions": [asked], "answerable": True}
    live_agent.post("hook", {"event": "dialog", "session": "one", "client": "claude", "dialog": dialog}).ok()
    expect(page.locator(".question")).to_contain_text("Claude Code")
    page.get_by_label("Lines").check()
    live_agent.submit(session="two")
    expect(page.locator("#waiting-count")).to_have_text("2")
    page.get_by_label("Invoice").check()
    press(page, "Answer")
    expect(page.locator(".fate")).to_be_visible()
    assert live_reviewer.get("events")["results"][0]["data"]["answer"] == "Lines\nInvoice"
