import pytest

from tests.support.cast import new_agent
from tests.support.states import everything_stored, plan_in
from workplans.models import Event, PlanRevision

CHANGE = {"step_id": 1, "reason": "A cache exists.", "new_description": "Use the cache", "new_files": ["api/cache.py"]}


@pytest.fixture
def plan_id(agent, reviewer):
    return plan_in("executing", agent, reviewer)


def complete(agent, step_id, result="ok"):
    return agent.call("plan_step_complete", step_id=step_id, verification_result=result)


def request_change(agent, **more):
    return agent.call("plan_modify", **{**CHANGE, **more}).ok()["plan"]["modifications"][-1]["id"]


def test_steps_follow_their_dependencies(agent, plan_id):
    assert complete(agent, 2).code == "wrong_state"
    assert list(complete(agent, 9)["error"]["fields"]) == ["step_id"]
    assert list(complete(agent, 1, "  ")["error"]["fields"]) == ["verification_result"]
    assert complete(agent, "1")["next"].startswith("Do step 2")
    assert complete(agent, 2)["plan"]["progress"] == {"done": 2, "total": 3}


def test_a_completed_step_keeps_its_first_result_in_any_status(agent, reviewer, plan_id):
    complete(agent, 1, "12 passed")
    reviewer.decide(plan_id, "pause")
    assert complete(agent, 1, "other").ok()["plan"]["progress"]["done"] == 1
    step = agent.call("plan_status")["plan"]["steps"][0]
    assert (step["status"], step["verification_result"], step["evidence"]) == ("completed", "12 passed", "reported")


def test_secrets_are_masked_before_they_are_stored(agent, plan_id):
    complete(agent, 1, "MY_TOKEN=hunter2 curl -H 'Authorization: Bearer s3cret' passed")
    stored = str(everything_stored())
    assert "hunter2" not in stored
    assert "s3cret" not in stored


def test_a_step_changes_only_when_a_person_approves(agent, reviewer, plan_id):
    change = request_change(agent)
    assert request_change(agent) == change
    assert complete(agent, 1).code == "wrong_state"
    assert complete(agent, 3).status == 200
    plan = agent.call("plan_status")["plan"]
    assert (plan["revision"], plan["steps"][0]["description"]) == (1, "Add the bucket")
    assert agent.post(f"deviations/{change}/decision", {"decision": "approve"}).code == "person_required"

    reviewer.post(f"deviations/{change}/decision", {"decision": "Approve", "note": "Fine."}).ok()

    plan = agent.call("plan_status")["plan"]
    assert plan["modifications"] == [{"id": change, "step_id": 1, "status": "approved", "note": "Fine."}]
    step = plan["steps"][0]
    assert (step["description"], step["files"], step["verification"]) == (
        "Use the cache",
        ["api/cache.py"],
        "pytest -q",
    )
    assert (plan["revision"], plan["progress"]["done"]) == (2, 1)
    assert (
        Event.objects.get(action="modification.approved").data["content_hash"]
        == PlanRevision.objects.get(number=2).digest
    )
    assert request_change(agent) == change
    assert agent.submit() == plan_id
    assert complete(agent, 1).status == 200
    assert agent.call("plan_modify", **{**CHANGE, "reason": "Again"}).code == "wrong_state"


def test_a_rejected_modification_leaves_the_step(agent, reviewer, viewer, outsider, plan_id):
    path = f"deviations/{request_change(agent)}/decision"
    assert viewer.post(path, {"decision": "approve"}).code == "forbidden"
    assert outsider.post(path, {"decision": "approve"}).code == "not_found"
    reviewer.post(path, {"decision": "reject"}).ok()
    assert reviewer.post(path, {"decision": "approve"}).code == "wrong_state"
    assert complete(agent, 1)["plan"]["revision"] == 1


def test_another_request_withdraws_the_first(agent, reviewer, plan_id):
    first, _ = request_change(agent), request_change(agent, new_description="Use Redis")
    assert [change["status"] for change in agent.call("plan_status")["plan"]["modifications"]] == [
        "withdrawn",
        "pending",
    ]
    assert reviewer.post(f"deviations/{first}/decision", {"decision": "approve"}).code == "wrong_state"


def test_completing_records_what_was_left(agent, reviewer, plan_id):
    complete(agent, 3)
    request_change(agent)
    for _ in range(2):
        agent.call("plan_complete", summary="Partly done.", deviations="Used Redis").ok()
    plan = reviewer.get(f"plans/{plan_id}")
    assert [step["status"] for step in plan["steps"]] == ["skipped", "skipped", "completed"]
    assert [(d["kind"], d["step_id"]) for d in plan["deviations"]] == [
        ("modification", 1),
        ("skipped_step", 1),
        ("skipped_step", 2),
        ("reported", None),
    ]
    assert plan["modifications"][0]["status"] == "withdrawn"


def test_cancelling_withdraws_modifications(agent, reviewer, plan_id):
    request_change(agent)
    assert reviewer.decide(plan_id, "cancel", None)["modifications"][0]["status"] == "withdrawn"


class TestRelay:
    @pytest.fixture
    def agent(self, db):
        return new_agent("chat", relay=True)

    def test_it_needs_the_words_and_the_revision(self, agent):
        agent.submit()
        assert agent.call("plan_approve", revision=1).code == "person_required"
        assert agent.call("plan_approve", user_said="Yes").code == "invalid"
        assert agent.call("plan_approve", revision=2, user_said="Yes").code == "stale_revision"
        for _ in range(2):
            answer = agent.call("plan_approve", revision=1, user_said="Yes, go ahead").ok()
        assert (answer["mode"], answer["plan"]["decision"]["user_said"]) == ("executing", "Yes, go ahead")
        event = Event.objects.get(action="plan.approved")
        assert (event.actor_kind, event.data["route"]) == ("agent", "relayed by the agent")

    def test_it_rejects(self, agent):
        agent.submit()
        assert agent.call("plan_reject", revision=1, user_said="No")["plan"]["status"] == "rejected"
        assert agent.gate("write_file", path="a.py")["allow"]

    @pytest.mark.parametrize(("tool", "outcome"), [("plan_approve", "approved"), ("plan_reject", "rejected")])
    def test_it_decides_a_modification(self, tool, outcome, agent, plan_id):
        request_change(agent)
        for _ in range(2):
            plan = agent.call(tool, revision=1, step_id=1, user_said="As I said").ok()["plan"]
        assert (plan["status"], plan["modifications"][0]["status"]) == ("executing", outcome)

    @pytest.mark.parametrize("status", ["planning", "paused"])
    @pytest.mark.parametrize("tool", ["plan_approve", "plan_reject"])
    def test_it_lifts_no_other_hold(self, status, tool, agent, reviewer):
        plan_in(status, agent, reviewer)
        assert agent.call(tool, revision=1, user_said="Yes").status in (403, 409)
        assert agent.call("plan_status")["plan"]["status"] == status
