import json
import threading
from datetime import timedelta
from importlib import import_module
from unittest import mock

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support.callers import PLAN
from tests.support.cast import new_agent
from tests.support.operating import OPERATOR, tidepool
from tests.support.receivers import SECRET, Receiver
from tests.support.states import everything_stored, plan_in
from workplans.alerts import delivery, destinations, drain, outbox
from workplans.models import Alert, Destination, Event, Plan


@pytest.fixture
def receiver(db):
    with Receiver() as running:
        running.destination = destinations.add(OPERATOR, running.url, "default")
        yield running


def send(receiver):
    drain.send_due(receiver.destination.pk, threading.Event())


def kinds():
    return list(Alert.objects.order_by("pk").values_list("kind", flat=True))


def go_quiet(minutes=16):
    Plan.objects.update(active_at=timezone.now() - timedelta(minutes=minutes))


def test_an_alert_has_the_goal_the_agent_and_the_link(receiver, agent):
    plan_id = agent.submit(goal="Tell <!channel> and @here")
    agent.call("plan_exit", plan=PLAN).ok()
    send(receiver)
    send(receiver)
    [message] = receiver.requests
    assert message["title"] == "A plan waits for approval: builder"
    assert message["message"].splitlines() == [
        "Goal: Tell ‹!channel› and ＠here",
        "Agent: builder, in default",
        f"http://127.0.0.1:8000/plans/{plan_id}/",
    ]


@pytest.mark.parametrize("status", ["completed", "rejected", "cancelled"])
def test_each_ending_is_an_alert(status, receiver, agent, reviewer):
    plan_in(status, agent, reviewer)
    assert kinds() == ["plan.submitted", f"plan.{status}"]


def test_a_modification_and_a_new_revision_wait_too(receiver, agent, reviewer):
    plan_id = agent.submit()
    agent.call("plan_exit", plan={**PLAN, "summary": "Another."}).ok()
    reviewer.decide(plan_id, "approve", 2).ok()
    for _ in range(2):
        agent.call("plan_modify", step_id=1, reason="R", new_description="D").ok()
    assert kinds() == ["plan.submitted", "plan.submitted", "modification.requested"]


def test_only_the_projects_own_destinations_hear(receiver):
    destinations.add(OPERATOR, receiver.url, "default")
    new_agent("far", project="elsewhere").submit()
    assert (kinds(), Destination.objects.count()) == ([], 1)


def test_a_todo_write_never_looks_at_the_outbox(receiver, agent):
    with CaptureQueriesContext(connection) as queries:
        agent.call("todo_write", todos=[{"content": "Read", "status": "pending"}]).ok()
    assert not [query for query in queries if "destination" in query["sql"] or "alert" in query["sql"]]


def test_a_stall_is_announced_once_until_the_agent_is_heard_from(receiver, agent, reviewer):
    plan_id = agent.submit()
    go_quiet()
    outbox.add_stalls()  # it waits for a person, which is no stall
    reviewer.decide(plan_id, "approve").ok()
    go_quiet(14)
    outbox.add_stalls()
    assert kinds().count("plan.stalled") == 0
    for stalls in (1, 2):
        go_quiet()
        outbox.add_stalls()
        outbox.add_stalls()
        assert kinds().count("plan.stalled") == stalls
        agent.call("plan_status").ok()


def test_failures_back_off_and_end_in_view(receiver, agent, admin, client):
    receiver.status = 500
    agent.submit()
    pauses = []
    for _ in range(3):
        send(receiver)
        send(receiver)
        pauses.append(Alert.objects.get().due_at - timezone.now())
        outbox.hurry_all()
    assert (len(receiver.requests), pauses) == (3, sorted(pauses))
    Alert.objects.update(attempts=outbox.MOST_ATTEMPTS - 1)
    send(receiver)
    assert Alert.objects.values_list("status", "due_at").get() == ("failed", None)
    client.force_login(admin.user)
    for shown in (
        client.get("/admin/workplans/alert/?status__in=retrying,failed").text,
        client.get("/admin/workplans/destination/").text,
        tidepool("notify", "list").stdout,
    ):
        assert "HTTP status 500" in shown
        assert SECRET not in shown
    receiver.status = 200
    client.post("/admin/workplans/alert/", {"action": "retry", "_selected_action": Alert.objects.get().pk})
    send(receiver)
    assert Alert.objects.values_list("status", "error").get() == ("sent", "")


def test_a_receiver_that_is_back_gets_its_backlog_at_once(receiver, agent, reviewer):
    receiver.status = 503
    plan_id = agent.submit()
    send(receiver)
    Alert.objects.update(due_at=timezone.now() + timedelta(minutes=5))
    receiver.status = 200
    reviewer.decide(plan_id, "reject").ok()
    send(receiver)
    assert receiver.titles == ["A plan waits for approval", "A plan was rejected"]


def test_the_command_adds_tries_and_removes_a_destination(agent):
    with Receiver() as receiver:
        added = tidepool("notify", "add", "-", "--label", "Team chat", input=f"{receiver.url}\r\n")
        number = Destination.objects.get().pk
        assert tidepool("notify", "test", number).exit_code == 0
        assert receiver.titles == ["A test from Tidepool"]
    failed = tidepool("notify", "test", number)
    assert (failed.exit_code, "could not be reached" in failed.stderr) == (1, True)
    agent.submit()
    assert tidepool("notify", "remove", number).exit_code == 0
    assert (Destination.objects.count(), kinds()) == (0, [])
    assert SECRET not in added.output + failed.output + repr([*Event.objects.values()])


@pytest.mark.parametrize("url", ["", SECRET, f"nosuch://{SECRET}", f"slack://{SECRET}!", f"http://127.0.0.1/{SECRET}"])
def test_a_url_that_cannot_work_is_refused_without_being_repeated(url, db):
    before = everything_stored()
    refused = tidepool("notify", "add", url)
    assert (refused.exit_code, len(refused.stderr.splitlines()), everything_stored()) == (1, 1, before)
    assert SECRET not in refused.output


def links(receiver):
    return [message["message"].split("/")[-2] for message in receiver.accepted]


@pytest.mark.parametrize("tries", [1, 4])
def test_alerts_keep_their_order_through_an_outage(tries, receiver, agent, other_agent, reviewer):
    receiver.status = 503
    first, second = agent.submit(), other_agent.submit()
    for _ in range(tries):
        outbox.hurry_all()
        send(receiver)
    reviewer.decide(first, "cancel").ok()
    send(receiver)
    Alert.objects.update(due_at=timezone.now() + timedelta(minutes=5))
    receiver.status = 200
    reviewer.decide(second, "reject").ok()
    send(receiver)
    assert receiver.titles == [*["A plan waits for approval"] * 2, "A plan was cancelled", "A plan was rejected"]
    assert links(receiver) == [first, second] * 2


def test_a_message_that_is_refused_holds_up_only_its_own_plan(receiver, agent, other_agent, reviewer, monkeypatch):
    deliver = delivery.send
    monkeypatch.setattr(delivery, "send", lambda *message: "No." if "Refused" in message[2] else deliver(*message))
    refused = agent.submit(goal="Refused")
    reviewer.decide(refused, "cancel").ok()
    other = other_agent.submit()
    for _ in range(2):
        send(receiver)
    assert links(receiver) == [other]
    assert (Alert.objects.get(kind="plan.cancelled").attempts, outbox.due().count()) == (0, 0)


def test_trying_again_sends_no_wait_after_the_ending(receiver, agent, reviewer, admin, client):
    plan_id = agent.submit()
    Alert.objects.update(status="failed", due_at=None)
    reviewer.decide(plan_id, "cancel").ok()
    send(receiver)
    client.force_login(admin.user)
    form = {"action": "retry", "_selected_action": Alert.objects.get(status="failed").pk}
    assert "Queued again: 0. Left out" in client.post("/admin/workplans/alert/", form, follow=True).text
    send(receiver)
    assert receiver.titles == ["A plan was cancelled"]


def test_a_test_counts_as_the_last_attempt(receiver, agent, admin, client):
    agent.submit()
    send(receiver)
    client.force_login(admin.user)
    for receiver.status, shown in [(500, "The receiver answered with HTTP status 500."), (200, "sent")]:
        form = {"action": "send_test", "_selected_action": receiver.destination.pk}
        assert f">{shown}</span>" in client.post("/admin/workplans/destination/", form, follow=True).text
        assert tidepool("notify", "list").stdout.strip().endswith(shown)


def test_teams_gets_a_link_that_can_be_clicked(agent, settings, monkeypatch):
    settings.TIDEPOOL_URL = "https://tide-pool.example.com"
    cards = []
    monkeypatch.setattr("requests.post", lambda url, data, **_: cards.append(data) or mock.Mock(status_code=202))
    teams = destinations.add(OPERATOR, "workflows://127.0.0.1:9/workflow/signature", "default")
    plan_id = agent.submit(goal="Fix rate_limit.py (v1.2) [now](https://a.invalid)")
    drain.send_due(teams.pk, threading.Event())
    text = json.loads(cards[0])["attachments"][0]["content"]["body"][-1]["text"]
    assert text.split("\n\n") == [
        "Goal: Fix rate_limit.py (v1.2) ⟦now⟧(https∶//a.invalid)",
        "Agent: builder, in default",
        f"[Open in Tidepool](https://tide-pool.example.com/plans/{plan_id}/)",
    ]


def test_an_upgrade_takes_the_last_attempt_from_the_alerts(receiver, agent):
    destinations.add(OPERATOR, "json://127.0.0.1:9/", "default")
    agent.submit()
    receiver.destination.alerts.update(attempts=1, error="No.")
    import_module("workplans.migrations.0012_last_attempt").copy_from_alerts(apps, None)
    assert [each.last_attempt for each in Destination.objects.order_by("pk")] == ["No.", "none yet"]
