import json

import pytest

from tests.support.callers import PLAN
from tests.support.states import everything_stored, plan_in
from workplans.models import Event, Plan, PlanRevision


def with_steps(*steps):
    return {**PLAN, "steps": [{"description": "Do it", **step} for step in steps]}


def test_an_agent_that_never_planned(agent):
    answer = agent.call("plan_status").ok()
    assert (answer["mode"], answer["plan"]) == ("normal", None)
    assert "plan_enter" in answer["next"]
    assert agent.call("plan_exit", plan=PLAN).code == "wrong_state"


@pytest.mark.parametrize("status", ["awaiting_approval", "executing", "paused"])
def test_repeats_change_nothing(status, agent, reviewer):
    plan_id = plan_in(status, agent, reviewer)
    agent.call("plan_status")
    events = Event.objects.count()
    assert agent.submit() == plan_id
    assert (Plan.objects.get().status, PlanRevision.objects.count(), Event.objects.count()) == (status, 1, events)


def test_the_same_plan_does_not_answer_a_request_for_changes(agent, reviewer):
    plan_id = agent.submit()
    reviewer.decide(plan_id, "request_changes", note="Smaller.").ok()
    assert agent.call("plan_exit", plan=PLAN)["plan"]["status"] == "planning"
    revised = agent.call("plan_exit", plan={**PLAN, "summary": "Smaller."})["plan"]
    assert (revised["id"], revised["revision"], revised["status"]) == (plan_id, 2, "awaiting_approval")


def test_only_the_revision_that_was_read_can_be_decided(agent, reviewer):
    plan_id = agent.submit()
    agent.call("plan_exit", plan={**PLAN, "summary": "And drop the table."}).ok()
    for decision in ("approve", "request_changes", "reject"):
        assert reviewer.decide(plan_id, decision, 1).code == "stale_revision"
        assert "revision" in reviewer.decide(plan_id, decision, None)["error"]["fields"]
    assert reviewer.decide(plan_id, "approve", 2).ok()["status"] == "executing"
    approval = Event.objects.get(action="plan.approved")
    assert approval.data["content_hash"] == PlanRevision.objects.get(number=2).digest


def test_another_goal_takes_the_plan_out_of_the_queue(agent, reviewer):
    plan_id = agent.submit()
    answer = agent.call("plan_enter", goal="Drop the table").ok()
    assert (answer["goal"], answer["plan"]["id"], answer["mode"]) == ("Drop the table", plan_id, "plan")
    assert reviewer.decide(plan_id, "approve").code == "wrong_state"
    assert agent.call("plan_exit", plan=PLAN)["plan"]["revision"] == 2


def test_scope_changes_only_while_planning(agent):
    assert agent.call("plan_enter", goal="G", scope="the login code")["scope_enforced"] is False
    answer = agent.call("plan_enter", goal="G", scope="src/, *.md")
    assert (answer["scope"], answer["scope_enforced"]) == ("src/, *.md", True)
    assert agent.call("plan_enter", goal="G")["scope"] == "src/, *.md"
    agent.call("plan_exit", plan=PLAN).ok()
    assert agent.call("plan_enter", goal="G", scope="lib/")["scope"] == "src/, *.md"


def test_loose_arguments(agent):
    steps = [
        {"description": "One", "files": "app/[id].tsx", "verification": None, "colour": "red"},
        {"id": "2", "description": "Two", "files": '["a.py"]', "dependencies": "1"},
    ]
    plan = {**PLAN, "steps": json.dumps(steps), "estimated_complexity": "HIGH", "risks": "Slow"}
    plan["alternatives_considered"] = [{"option": "Redis", "cost": 3}]
    agent.call("plan_enter", goal="G", session=7, scope=None).ok()
    agent.call("plan_exit", plan=json.dumps(plan), markdown=None, session="7").ok()

    steps = agent.call("plan_status", session=7, wait="0")["plan"]["steps"]
    assert [(step["id"], step["files"], step["depends_on"]) for step in steps] == [
        (1, ["app/[id].tsx"], []),
        (2, ["a.py"], [1]),
    ]
    content = PlanRevision.objects.get().content
    assert (content["estimated_complexity"], content["risks"]) == ("large", ["Slow"])
    assert content["alternatives_considered"] == [{"option": "Redis", "cost": 3}]


@pytest.mark.parametrize(
    ("arguments", "place"),
    [
        ({}, "plan"),
        ({"markdown": " \n"}, "plan"),
        ({"plan": PLAN, "markdown": "# Both"}, "markdown"),
        ({"plan": "# Markdown in the wrong field"}, "plan"),
        ({"plan": {**PLAN, "summary": " "}}, "plan.summary"),
        ({"plan": {**PLAN, "approach": None}}, "plan.approach"),
        ({"plan": {**PLAN, "estimated_complexity": "huge"}}, "plan.estimated_complexity"),
        ({"plan": {**PLAN, "risks": [{"a": {"b": 1}}]}}, "plan.risks[0]"),
        ({"plan": with_steps()}, "plan.steps"),
        ({"plan": with_steps(*[{}] * 1001)}, "plan.steps"),
        ({"plan": with_steps({"id": 1}, {"id": "1"})}, "plan.steps[1].id"),
        ({"plan": with_steps({"id": True})}, "plan.steps[0].id"),
        ({"plan": with_steps({"id": 2**40})}, "plan.steps[0].id"),
        ({"plan": with_steps({}, {}, {"depends_on": [9]})}, "plan.steps[2].depends_on"),
        ({"plan": with_steps({"depends_on": [1]})}, "plan.steps[0].depends_on"),
        ({"plan": with_steps({"depends_on": [2]}, {"depends_on": [1]})}, "plan.steps[0].depends_on"),
        ({"plan": with_steps({}, {}, {"depends_on": [1], "dependencies": [2]})}, "plan.steps[2]"),
    ],
)
def test_a_bad_plan_names_the_place_and_changes_nothing(arguments, place, agent):
    agent.call("plan_enter", goal="G")
    before = everything_stored()
    answer = agent.call("plan_exit", **arguments)
    assert (answer.status, answer.code, list(answer["error"]["fields"])) == (400, "invalid", [place])
    assert everything_stored() == before


def test_a_chain_of_1000_steps(agent):
    agent.submit(with_steps({}, *({"depends_on": [number]} for number in range(1, 1000))))
    assert agent.call("plan_status")["plan"]["progress"] == {"done": 0, "total": 1000}


def test_text_comes_back_as_sent(agent):
    goal = "  <b>é</b> e\u0301 \\u0000 😀 \u202e\r\n"
    assert agent.call("plan_enter", goal=goal)["goal"] == goal
    assert agent.call("plan_enter", goal="a\x00b\ud800c\udc00")["goal"] == "a\ufffdb\ufffdc\ufffd"


def test_markdown_is_kept_as_written(agent, reviewer):
    markdown = "# Add notes\r\n\r\n1. Create `notes.txt`\r\n2. Check it with git status\r\n"
    plan = reviewer.get(f"plans/{agent.submit(markdown)}")
    assert (len(plan["steps"]), plan["files"]) == (2, ["notes.txt"])
    assert PlanRevision.objects.get().content["markdown"] == markdown


def test_comments_go_with_the_decision(agent, reviewer):
    plan_id = agent.submit()
    reviewer.post(f"plans/{plan_id}/comments", {"text": "Use the cache.", "step_id": "2"}).ok()
    assert reviewer.post(f"plans/{plan_id}/comments", {"text": "?", "step_id": 9}).status == 400
    draft = [{"text": "Why 100?", "quote": "100 requests"}]
    assert reviewer.decide(plan_id, "approve", 7, comments=draft).code == "stale_revision"
    reviewer.decide(plan_id, "request_changes", comments=draft).ok()
    plan = Plan.objects.get()
    assert plan.decision.collected_at is None

    comments = agent.call("plan_status")["plan"]["comments"]

    assert [(c["step_id"], c["quote"], c["text"]) for c in comments] == [
        (2, "", "Use the cache."),
        (None, "100 requests", "Why 100?"),
    ]
    assert all(row.collected_at for row in [*plan.decisions.all(), *plan.comments.all()])
    assert len(agent.call("plan_exit", plan={**PLAN, "summary": "Revised."})["plan"]["comments"]) == 2
    assert len(reviewer.get(f"plans/{plan_id}")["comments"]) == 2
