"""Every tool and decision, in every status, as each kind of caller."""

import pytest

from tests.support.callers import PLAN, Caller
from tests.support.states import STATUSES, everything_stored, plan_in
from workplans.api.tools import TOOLS

ARGUMENTS = {
    "plan_enter": {"goal": "Something else"},
    "plan_exit": {"plan": {**PLAN, "summary": "Another summary."}},
    "plan_status": {},
    "plan_approve": {},
    "plan_reject": {},
    "plan_step_complete": {"step_id": 1, "verification_result": "3 passed"},
    "plan_modify": {"step_id": 1, "reason": "Found a cache.", "new_description": "Use the cache"},
    "plan_complete": {"summary": "Done."},
    "plan_ask": {"question": "Which cache?"},
    "plan_reply": {"comment_id": 0, "text": "To no comment."},
    "todo_read": {},
    "todo_write": {"todos": [{"content": "Read", "status": "pending"}]},
}
SAME, NO, PERSON = "same", "wrong_state", "person_required"
# In the order of STATUSES: the error's code, or the status of the plan that is answered.
OWNER = {
    "plan_enter": (SAME, "planning", NO, NO, "planning", "planning", "planning"),
    "plan_exit": ("awaiting_approval", SAME, NO, NO, NO, NO, NO),
    "plan_status": (SAME,) * 7,
    "plan_approve": (NO, PERSON, SAME, NO, NO, NO, NO),
    "plan_reject": (PERSON, PERSON, NO, PERSON, NO, SAME, SAME),
    "plan_step_complete": (NO, NO, SAME, NO, NO, NO, NO),
    "plan_modify": (NO, NO, SAME, NO, NO, NO, NO),
    "plan_complete": (NO, NO, "completed", NO, SAME, NO, NO),
    "plan_ask": (SAME,) * 7,
    "plan_reply": ("invalid",) * 7,
}
DECISIONS = {
    "approve": {"awaiting_approval": "executing"},
    "request_changes": {"awaiting_approval": "planning"},
    "reject": {"awaiting_approval": "rejected"},
    "pause": {"executing": "paused"},
    "resume": {"paused": "executing"},
    "cancel": dict.fromkeys(STATUSES[:4], "cancelled"),
}


def test_the_tables_cover_every_tool():
    assert list(ARGUMENTS) == list(TOOLS)
    assert set(OWNER) == {name for name in TOOLS if name.startswith("plan_")}


@pytest.mark.parametrize("status", STATUSES)
@pytest.mark.parametrize("tool", OWNER)
def test_tool_as_owner(tool, status, agent, reviewer):
    plan_id = plan_in(status, agent, reviewer)
    before = everything_stored()
    expected = OWNER[tool][STATUSES.index(status)]

    answer = agent.call(tool, **ARGUMENTS[tool])

    if expected == NO:
        assert (answer.status, answer.code) == (409, NO)
        assert everything_stored() == before
        assert ("Note on" in answer["error"]["message"]) == (status not in STATUSES[:2])
    elif expected == "invalid":
        assert (answer.status, answer.code) == (400, "invalid")
    elif expected == PERSON:
        assert (answer.status, answer.code) == (403, PERSON)
        assert f"/plans/{plan_id}/" in answer["error"]["message"]
        assert reviewer.get(f"plans/{plan_id}")["status"] == status
        assert reviewer.get("events")["results"][0]["action"] == "plan.self_decision_refused"
    else:
        assert answer.ok()["plan"]["status"] == (status if expected == SAME else expected)
        assert ("steps" in answer["plan"]) == (tool in ("plan_status", "plan_approve"))
        assert answer["next"]


@pytest.mark.parametrize("status", STATUSES)
def test_tools_as_everyone_else(status, agent, other_agent, reviewer):
    plan_id = plan_in(status, agent, reviewer)
    before = everything_stored()
    for tool, arguments in ARGUMENTS.items():
        callers = [(reviewer, 403, "agent_required"), (Caller(None), 401, "unauthenticated")]
        callers += [(Caller("tpa_wrong"), 401, "unauthenticated")]
        if tool in OWNER:
            callers.append((other_agent, 404, "not_found"))
        for caller, *expected in callers:
            answer = caller.call(tool, plan_id=plan_id, **arguments)
            assert [answer.status, answer.code] == expected, tool
    assert everything_stored() == before


@pytest.mark.parametrize("status", STATUSES)
@pytest.mark.parametrize("decision", DECISIONS)
def test_decision(decision, status, agent, other_agent, reviewer, viewer, outsider):
    plan_id = plan_in(status, agent, reviewer)
    before = everything_stored()
    for caller, *expected in [
        (agent, 403, "person_required"),
        (other_agent, 403, "person_required"),
        (viewer, 403, "forbidden"),
        (outsider, 404, "not_found"),
        (Caller(None), 401, "unauthenticated"),
    ]:
        answer = caller.decide(plan_id, decision)
        assert [answer.status, answer.code] == expected
    assert everything_stored() == before

    answer = reviewer.decide(plan_id, decision, note="Because.")

    if status in DECISIONS[decision]:
        assert answer.ok()["status"] == DECISIONS[decision][status]
        told = agent.call("plan_status")["plan"]["decision"]
        assert (told["decision"], told["by"], told["note"]) == (decision, "ana", "Because.")
    else:
        assert (answer.status, answer.code) == (409, "wrong_state")
        assert everything_stored() == before


@pytest.mark.parametrize(
    ("status", "mode", "writes"),
    list(
        zip(
            STATUSES,
            ("plan", "awaiting_approval", "executing", "awaiting_approval", "normal", "normal", "normal"),
            (False, False, True, False, True, True, True),
            strict=True,
        )
    ),
)
def test_mode_and_writes(status, mode, writes, agent, reviewer):
    plan_in(status, agent, reviewer)
    assert agent.call("plan_status")["mode"] == mode
    assert agent.gate("write_file", path="api/limits.py")["allow"] is writes
