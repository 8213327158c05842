from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.operating import OPERATOR, last_event, tidepool
from workplans.admin import stale
from workplans.alerts import destinations
from workplans.models import Alert, Event, Plan
from workplans.plans import expiry
from workplans.support import database


def idle_for(**time):
    Plan.objects.update(active_at=timezone.now() - timedelta(**time))


@pytest.fixture
def key(submit, ana):
    assert "idle for 8 hours" in tidepool("protect", "expire", "8h").stderr
    assert last_event() == ("project.expiry_set", "system", "cli", {"project": "default", "minutes": 480})
    key = submit("a.py")
    ana.decide(key, "approve").ok()
    return key


def test_the_gate_pauses_it_with_no_timer_and_a_person_resumes_it(key, agent, ana, browser_of):
    destinations.add(OPERATOR, "json://127.0.0.1:9/hook", "default", "")
    idle_for(hours=7)
    assert agent.gate("write_file", path="a.py")["allow"]
    idle_for(hours=9)
    verdict = agent.gate("write_file", path="a.py")
    assert (verdict["allow"], verdict["held"], verdict["plan"]["status"]) == (False, True, "paused")
    assert "idle for more than 8 hours" in verdict["reason"]
    paused = Event.objects.get(action="plan.paused")
    assert (paused.actor_kind, paused.via) == ("system", "expiry")
    assert Alert.objects.get().kind == "plan.expired"
    assert "its approval expired" in browser_of(ana).get("/").text
    assert "idle for more than 8 hours" in browser_of(ana).get(f"/plans/{key}/").text
    ana.decide(key, "resume").ok()
    assert agent.gate("write_file", path="a.py")["allow"]
    assert tidepool("audit", "verify").exit_code == 0


@pytest.mark.parametrize("sign", ["read", "status", "step", "prompt", "change", "answer", "timer"])
def test_no_late_sign_of_life_revives_it(sign, key, agent, ana, modify):
    change = modify("b.py")
    question = agent.call("plan_ask", question="Which?").ok()["questions"][0]["id"]
    idle_for(days=1)
    {
        "read": lambda: agent.gate("read_file", path="a.py"),
        "status": lambda: agent.call("plan_status"),
        "step": lambda: agent.call("plan_step_complete", step_id=1, verification_result="Fine"),
        "prompt": lambda: agent.post("hook", {"event": "prompt"}),
        "change": lambda: ana.post(change, {"decision": "approve"}).ok(),
        "answer": lambda: ana.post(f"questions/{question}/answer", {"text": "That one"}).ok(),
        "timer": expiry.pause_everywhere,
    }[sign]()
    assert Plan.objects.get().status == "paused"


def test_it_holds_even_while_the_pause_cannot_be_stored(key, agent, monkeypatch):
    idle_for(days=1)
    monkeypatch.setattr(database, "note", lambda *_: False)
    assert "approval expired" in agent.gate("write_file", path="a.py")["reason"]


def test_only_running_plans_expire_and_only_where_it_is_set(key, submit, agent):
    waiting = submit("b.py", session="other")
    tidepool("protect", "expire", "never")
    idle_for(days=400)
    expiry.pause_everywhere()
    assert Plan.objects.get(key=key).status == "executing"
    tidepool("protect", "expire", "2 days")
    expiry.pause_everywhere()
    assert dict(Plan.objects.values_list("key", "status")) == {key: "paused", waiting: "awaiting_approval"}


@pytest.mark.parametrize("text", ["8", "1m", "0h", "1.5h", "3 months", "366d", "soon", ""])
def test_an_unclear_time_is_refused(text, agent):
    assert "such as 90m, 8h or 2d" in tidepool("protect", "expire", text).stderr


def test_in_admin(key, admin, browser_of):
    site, url = browser_of(admin), f"/admin/workplans/project/{Plan.objects.get().project_id}/change/"
    page = site.get(url)
    assert 'value="8 hours"' in page.text
    form = {stale.FIELD: page.context["shown"]}
    assert "such as 90m" in site.post(url, {**form, "approval_minutes": "soon"}).text
    site.post(url, {**form, "approval_minutes": "2d"})
    assert last_event() == ("project.expiry_set", "root", "admin", {"project": "default", "minutes": 2880})
    site.post(url, {**form, "approval_minutes": "8 hours"})
    assert Plan.objects.get().project.approval_minutes == 2880
