import pytest

from workplans.models import Plan


@pytest.fixture
def worked(agent, other_agent, reviewer):
    """A finished plan whose second revision came from a modification, beside another agent's waiting one."""
    plan_id = agent.submit()
    other_agent.submit(goal="Something else")
    reviewer.decide(plan_id, "approve", note="Keep the old flag.").ok()
    modified = agent.call("plan_modify", step_id=2, reason="Simpler", new_description="Use the middleware").ok()
    reviewer.post(f"deviations/{modified['plan']['modifications'][0]['id']}/decision", {"decision": "approve"}).ok()
    agent.call("plan_step_complete", step_id=1, verification_result="12 passed").ok()
    agent.call("plan_complete", summary="Done.").ok()
    return Plan.objects.get(key=plan_id)
