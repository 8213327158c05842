"""From one side to the other: a submitted plan to a real browser, and a decision to the waiting agent."""

import random
import statistics
import time

from playwright.sync_api import Page

from benchmarks import browser, inputs, spec_workflow
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.timing import percentile, require
from benchmarks.wire import Http

# Stops the clock in the frame that draws the plan as waiting.
_WATCH = """goal => {
    window.shownAt = new Promise(resolve => new MutationObserver((_, observer) => {
        if ([...document.querySelectorAll(".plan-awaiting_approval")].some(row => row.textContent.includes(goal))) {
            observer.disconnect();
            requestAnimationFrame(() => resolve(Date.now()));
        }
    }).observe(document.body, {childList: true, subtree: true, attributes: true}));
}"""
_SHOWN_AT = "() => Promise.race([window.shownAt, new Promise(resolve => setTimeout(resolve, 10000, null))])"


def measure(run: Run) -> None:
    chance = random.Random(0)
    shown, awake = [], []
    with run.server(plans=100) as server, browser.tab(server) as inbox:
        agent, reviewer = server.agent(), server.reviewer()
        inbox.goto(server.url)
        for number in range(run.size(25, 5)):
            goal = f"Sample number {number}."
            plan_id = agent.call("plan_enter", goal=goal)["plan"]["id"]
            # Long enough for the page to fall idle, and uneven so as not to keep step with any timer.
            time.sleep(chance.uniform(0.4, 0.6))
            shown.append(_submit_to_shown(agent, inbox, goal))
            awake.append(_decision_to_awake(agent, reviewer, plan_id, chance.uniform(0.2, 0.3)))
            agent.call("plan_complete", summary="Done.")
        ours = {"Plan submitted → shown in the browser": shown, "Decision → agent awake": awake}
        rows = [[work, ms(statistics.median(times)), ms(percentile(times, 90))] for work, times in ours.items()]
        run.report.table("Live updates", ["Work", "Median", "90th percentile"], rows)
        with spec_workflow.submitting(inbox.context, run.folder()) as submit:
            theirs = statistics.median(submit() for _ in shown)
    for work, times in ours.items():
        run.report.ratio(work, statistics.median(times), "spec-workflow-mcp's dashboard event", theirs, 0.1)


def _submit_to_shown(agent: Http, inbox: Page, goal: str) -> float:
    inbox.evaluate(_WATCH, goal)
    request = agent.request("/api/v1/tools/plan_exit", {"plan": inputs.plan(10)})
    sent_at = time.time() * 1000
    agent.exchange(request).json()
    shown_at = inbox.evaluate(_SHOWN_AT)
    require(shown_at, "The inbox never showed the plan.")
    return float(shown_at - sent_at)


def _decision_to_awake(agent: Http, reviewer: Http, plan_id: str, pause: float) -> float:
    agent.socket.sendall(agent.request("/api/v1/tools/plan_status", {"wait": 50}))
    decision = reviewer.request(f"/api/v1/plans/{plan_id}/decision", {"decision": "approve", "revision": 1})
    time.sleep(pause)
    started = time.perf_counter()
    reviewer.socket.sendall(decision)
    answer = agent.receive()
    elapsed = time.perf_counter() - started
    reviewer.receive().json()
    require(answer.json()["mode"] == "executing", answer)
    return elapsed * 1000
