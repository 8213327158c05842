"""The main job from end to end, on a server that starts empty."""

import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.browser.scenes import todos
from tests.browser.tabs import expect_status, press, sign_in, visit
from tests.support.callers import PASSWORD, Caller
from tests.support.server import Server

TODOS = ("Add the bucket", "Wire it in", "Write the docs")


def test_an_agent_plans_a_person_approves_and_an_admin_audits(new_context, tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor() as background:
        page = new_context(base_url=server.url).new_page()
        agent = _set_up(page, server)

        agent.call("plan_enter", goal="Add rate limiting").ok()
        assert agent.gate("read_file", path="api/app.py")["allow"]
        assert not agent.gate("write_file", path="api/limits.py")["allow"]
        key = agent.submit()
        waking = background.submit(agent.call, "plan_status", wait=50)
        expect(page).to_have_title("(1) Inbox · Tidepool")
        page.locator(".plan-awaiting_approval").get_by_role("link", name="Add rate limiting").click()
        expect(page.locator("#refused")).to_contain_text("write_file api/limits.py")
        page.get_by_label("Note").fill("Keep the old flag.")
        assert not waking.done()
        press(page, "Approve")
        assert waking.result()["plan"]["decision"]["note"] == "Keep the old flag."
        expect_status(page, "executing")

        _work(page, server, agent)
        _modify(page, agent, background)
        agent.call("plan_complete", summary="Clients are limited.").ok()
        expect_status(page, "completed")
        expect(page.locator(".step-skipped")).to_contain_text("Document it")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download as Markdown").click()
        assert "- **Skipped**: Step 3 (Document it) was not reported" in download.value.path().read_text()

        page.get_by_role("link", name="Audit in admin").click()
        for fact in (key, "plan.approved", "Keep the old flag.", "12 passed", "Wire it in behind a flag"):
            expect(page.locator("#content")).to_contain_text(fact)
        expect(page.locator("[name=_save]")).to_have_count(0)
        assert server.run("audit", "verify").returncode == 0


def _set_up(page, server):
    page.goto(re.search(r"http\S+/setup/\S+", server.log.read_text())[0])
    page.get_by_label("Username").fill("ana")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create admin")
    expect(page.get_by_text("tidepool connect claude")).to_be_visible()
    page.get_by_role("link", name="add an agent").click()
    page.get_by_label("Name").fill("builder")
    press(page, "Add agent")
    command = page.get_by_text("tidepool connect claude").inner_text()
    token = re.fullmatch(rf"TIDEPOOL_URL={server.url} TIDEPOOL_TOKEN=(\S+) tidepool connect claude", command)[1]
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    visit(page, "/")
    return Caller(token, "builder", server.url)


def _work(page, server, agent):
    assert agent.gate("write_file", path="api/limits.py")["allow"]
    agent.call("todo_write", todos=todos(0, *TODOS)).ok()
    expect(page.locator(".todo-list .todo-active")).to_contain_text(TODOS[0])
    agent.call("plan_step_complete", step_id=1, verification_result="12 passed").ok()
    agent.call("todo_write", todos=todos(1, *TODOS)).ok()
    expect(page.locator(".step-completed")).to_contain_text("12 passed")
    expect(page.locator(".todo-done")).to_contain_text(TODOS[0])
    box = server.run("todos", TIDEPOOL_TOKEN=agent.token).stdout
    assert all(f"{mark} {todo}" in box for mark, todo in zip("✓▶○", TODOS, strict=True)), box


def _modify(page, agent, background):
    agent.call("plan_modify", step_id=2, reason="It is risky.", new_description="Wire it in behind a flag").ok()
    waking = background.submit(agent.call, "plan_status", wait=50)
    expect(page.locator(".modification .prose ins")).to_have_text(" behind a flag")
    page.get_by_label("Note").fill("Off by default.")
    press(page, "Approve change")
    [change] = waking.result()["plan"]["modifications"]
    assert (change["status"], change["note"]) == ("approved", "Off by default.")
    expect(page.locator("#step-2")).to_contain_text("Wire it in behind a flag")
    agent.call("plan_step_complete", step_id=2, verification_result="It runs").ok()


def test_a_link_opened_while_signed_out_leads_to_its_plan(new_context, live_agent, live_reviewer):
    live_agent.submit()
    link = live_agent.call("plan_status")["plan"]["url"]
    page = new_context().new_page()
    page.goto(link)
    sign_in(page, live_reviewer.name)
    expect(page).to_have_url(link)
    page.get_by_label("Menu for").click()
    press(page, "Sign out")
    page.goto(link)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
