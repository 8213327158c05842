import pytest
from axes.models import AccessAttempt, AccessLog

from tests.support.callers import PLAN
from tests.support.operating import OPERATOR
from tests.support.receivers import SECRET
from workplans.alerts import destinations
from workplans.models import CallText, Identity, Plan

TRAP = "<script>alert(1)</script>\u202e"


@pytest.fixture
def site(admin, client):
    """A signed-in admin's browser."""
    client.force_login(admin.user)
    return client


@pytest.fixture
def fill(agent, reviewer):
    """Each call adds rows to every table, with a trap wherever an agent or a person writes text."""

    def fill():
        number = Plan.objects.count()
        destinations.add(OPERATOR, f"json://127.0.0.1:9/{SECRET}/{number}", "default", TRAP)
        step = {"description": TRAP, "files": [f"{TRAP}.py"], "verification": TRAP}
        session = {"session": f"{TRAP}{number}"}
        plan_id = agent.submit({**PLAN, "summary": TRAP, "risks": [{TRAP: TRAP}], "steps": [step]}, TRAP, **session)
        comment = reviewer.post(f"plans/{plan_id}/comments", {"text": TRAP}).ok()
        agent.call("plan_reply", comment_id=comment["id"], text=TRAP, **session).ok()
        agent.call("plan_ask", question=TRAP, options=[TRAP], **session).ok()
        reviewer.decide(plan_id, "approve", note=TRAP).ok()
        agent.call("plan_modify", step_id=1, reason=TRAP, new_description=f"{TRAP}!", **session).ok()
        agent.call("plan_complete", summary=TRAP, **session).ok()
        plan = Plan.objects.get(key=plan_id)
        plan.seen_revisions.create(user=reviewer.user, last=1, before=0)
        plan.command_runs.create(command=TRAP, succeeded=True)
        plan.file_changes.create(path=TRAP, checkout=plan.checkouts.create(source="git", root=TRAP))
        plan.project.allowed.create(pattern=f"{TRAP}{number}")
        plan.project.protected_paths.create(pattern=f"{TRAP}{number}/x", people=["ana"])
        plan.approvals.create(revision=1, by="ana", via="web")
        CallText.objects.create(event=plan.events.latest("pk"), command=TRAP, reason=TRAP)
        plan.tried_runs.create(session=plan.sessions.get(), command=TRAP, succeeded=False)
        agent.call(
            "todo_write", todos=[{"id": n, "content": TRAP, "status": "pending"} for n in range(number + 1)]
        ).ok()
        reviewer.user.tokens.create(label=TRAP, digest=f"{number:064}", hint="tpp_0000")
        Identity.objects.get_or_create(user=reviewer.user, issuer="https://id.example.com", subject=TRAP)
        AccessLog.objects.create(username="ana", user_agent=TRAP)
        AccessAttempt.objects.create(username=f"{TRAP}{number}", failures_since_start=1, post_data=SECRET)
        return plan

    return fill
