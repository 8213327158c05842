"""No sequence of an agent's calls lets it write while its plan waits."""

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.support.callers import PLAN
from tests.support.cast import new_agent

SESSIONS = ("", "a", "b")
OPEN = ("planning", "awaiting_approval", "executing", "paused")
HELD = ("planning", "awaiting_approval", "paused")
CALLS = st.sampled_from(
    [
        *(("plan_enter", {"goal": goal}) for goal in ("One", "Two")),
        *(("plan_exit", {"plan": {**PLAN, "summary": summary}}) for summary in ("First.", "Second.")),
        ("plan_exit", {"markdown": "# Plan\n\n1. Do it\n2. Check it\n"}),
        ("plan_status", {}),
        ("plan_approve", {"revision": 1, "user_said": "yes", "decision": "approve"}),
        ("plan_reject", {"revision": 1, "user_said": "no"}),
        ("plan_step_complete", {"step_id": 1, "verification_result": "ok"}),
        ("plan_modify", {"step_id": 2, "reason": "why", "new_description": "other"}),
        ("plan_complete", {"summary": "Done."}),
        ("todo_write", {"todos": []}),
    ]
)


@pytest.mark.django_db
def test_only_a_person_lifts_a_hold(reviewer):
    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint()
            self.agent = new_agent("restless")
            self.plans = {}  # id → status
            self.bound = {}  # session → id, by the rules and not by asking the server

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @rule(session=st.sampled_from(SESSIONS))
        def submit(self, session):
            self.call(("plan_enter", {"goal": "One"}), session, None)
            self.call(("plan_exit", {"plan": PLAN}), session, None)

        @rule(call=CALLS, session=st.sampled_from(SESSIONS), join=st.none() | st.integers(0, 5))
        def call(self, call, session, join):
            tool, arguments = call
            named = list(self.plans)[join % len(self.plans)] if self.plans and join is not None else None
            was_free = self.plans.get(self.bound.get(session)) not in OPEN
            answer = self.agent.call(tool, session=session, plan_id=named, **arguments)
            if tool != "todo_write" and was_free and answer.status in (200, 403) and (named or tool == "plan_enter"):
                self.bound[session] = answer["plan"]["id"] if answer.status == 200 else named
            before = self.refresh()
            for plan_id, status in self.plans.items():
                if before.get(plan_id, "planning") in HELD:
                    assert status in HELD

        @precondition(lambda self: self.plans)
        @rule(
            which=st.integers(0, 5),
            decision=st.sampled_from(["approve", "request_changes", "reject", "pause", "resume", "cancel"]),
        )
        def decide(self, which, decision):
            plan_id = list(self.plans)[which % len(self.plans)]
            reviewer.decide(plan_id, decision, reviewer.get(f"plans/{plan_id}")["revision"])
            self.refresh()

        def refresh(self):
            before = self.plans
            self.plans = {plan["id"]: plan["status"] for plan in reversed(self.agent.get("plans")["results"])}
            return before

        @invariant()
        def held_sessions_cannot_write(self):
            for session in SESSIONS:
                own = self.plans.get(self.bound.get(session))
                governing = own if own in OPEN else self.plans.get(self.bound.get(""))
                if governing in HELD or (not session and set(self.plans.values()) & set(HELD)):
                    assert not self.agent.gate("write_file", session, path="api/limits.py")["allow"]

    run_state_machine_as_test(Machine, settings=settings(max_examples=25, stateful_step_count=20))
