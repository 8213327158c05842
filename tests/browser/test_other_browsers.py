"""The main journey in Firefox and in WebKit, which is Safari's engine."""

import pytest

from tests.browser import webdriver
from tests.browser.scenes import todos
from tests.support.callers import PASSWORD
from tests.support.patches import changed

LIMITS = "".join(f"limit_{number} = {number}\n" for number in range(1, 41))
SELECT = "getSelection().selectAllChildren(arguments[0])"


@pytest.fixture(params=[webdriver.firefox, webdriver.webkit])
def tab(request, tmp_path):
    with request.param(tmp_path) as driver:
        tab = webdriver.Tab(driver)
        yield tab
        assert tab.faults() == []


def test_a_plan_is_discussed_approved_followed_sent_back_and_accepted(tab, server, live_agent, live_reviewer):
    tab.driver.get(server.url)
    tab.see("[name=username]").send_keys(live_reviewer.name)
    tab.see("[name=password]").send_keys(PASSWORD)
    tab.click("button", "Sign in")
    tab.is_live()

    _answer(tab, live_agent)
    key = _approve(tab, live_agent)

    live_agent.call("todo_write", todos=todos(0, "Add the bucket", "Wire it in")).ok()
    tab.see(".todo-active", "Add the bucket")
    changed(live_agent, {"api/limits.py": (LIMITS, LIMITS.replace("limit_5 = 5", "limit_5 = 500"))})
    live_agent.call("plan_step_complete", step_id=1, verification_result="12 passed").ok()
    tab.see(".step-completed", "12 passed")
    live_agent.call("plan_complete", summary="Done.").ok()
    tab.see("#plan.plan-completed")

    _review(tab, f"{server.url}/plans/{key}/changes/", live_agent)
    plan = live_reviewer.get(f"plans/{key}")
    assert plan["review"] == "accepted"
    assert [(comment["text"], comment["quote"]) for comment in plan["comments"]] == [
        ("Behind a flag", "Wire it in"),
        ("Too high", "limit_5 = 500"),
    ]


def _answer(tab, agent):
    agent.call("plan_enter", goal="Add rate limiting").ok()
    agent.call("plan_ask", question="Which store?", options=["Redis", "Memory"]).ok()
    tab.click("button", "Redis")
    tab.see(".fate", "answered: Redis")
    assert agent.call("plan_status")["questions"][0]["answer"] == "Redis"


def _approve(tab, agent):
    key = agent.submit()
    tab.click(".plan-awaiting_approval a", "Add rate limiting")
    tab.see("#plan.plan-awaiting_approval")
    tab.is_live()
    tab.driver.execute_script(SELECT, tab.see("#step-2 .prose", "Wire it in"))
    tab.click("button", "Comment on this")
    tab.type("Behind a flag")
    tab.visit(tab.driver.current_url)
    assert tab.see("#step-2 textarea").get_property("value") == "Behind a flag"
    assert not agent.gate("write_file", path="api/limits.py")["allow"]
    tab.click("#decision button", "Approve")
    tab.see("#plan.plan-executing")
    assert agent.gate("write_file", path="api/limits.py")["allow"]
    return key


def _review(tab, url, agent):
    tab.visit(url)
    tab.see(".ln ins .mi", "500")
    tab.click(".ln.added .gutter")
    tab.type("Too high")
    tab.click("button", "Send back")
    tab.until(lambda: agent.call("plan_status")["mode"] == "executing", "the plan to run again")
    changed(agent, {"api/limits.py": (LIMITS, LIMITS.replace("limit_5 = 5", "limit_5 = 50"))})
    agent.call("plan_complete", summary="Lowered.").ok()
    tab.visit(url)
    tab.click("button", "Accept")
    tab.see("#decision", "Accepted by")
