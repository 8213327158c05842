"""Several people's yes to a plan or a change, and what the pages and the agent make of it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cast import new_agent
from tests.support.operating import OPERATOR, tidepool
from workplans.accounts import people
from workplans.alerts import destinations
from workplans.models import Alert, Approval, Event

YES = {"decision": "approve"}


def approve(person, key, revision=1, **more):
    return person.decide(key, "approve", revision, **more).ok()["status"]


def is_woken(agent):
    return agent.post("hook", {"event": "wake"}).ok().get("wake", False)


@pytest.fixture
def key(protect, submit, ana, rita, sam):
    protect("infra", 2)
    return submit("infra/main.tf")


def test_the_plan_waits_for_the_second_person_and_then_every_note_arrives(key, agent, ana, rita):
    first = ana.decide(key, "approve", note="Go ahead, but keep the old size.").ok()
    assert (first["status"], first["decision"]) == ("awaiting_approval", None)
    need = {"paths": ["infra/main.tf"], "given": ["ana"], "missing": 1, "candidates": ["rita", "sam"]}
    assert first["protected"] == [{"pattern": "infra", "modification": None, "approvers": 2, "named": [], **need}]
    told = agent.call("plan_status").ok()["plan"]
    assert (told["decision"], told["comments"]) == (None, [])
    assert not is_woken(agent)
    assert agent.call("plan_approve").code == "person_required"
    assert not agent.gate("write_file", path="infra/main.tf")["allow"]

    assert approve(rita, key, note="Tell operations.") == "executing"
    assert is_woken(agent)
    news = agent.post("hook", {"event": "news", "receipts": True}).ok()["news"]
    assert 'ana and rita approved revision 1. rita said: "Tell operations."' in news
    assert "Go ahead, but keep the old size." in news
    told = agent.call("plan_approve").ok()["plan"]
    assert told["decision"]["approvers"] == Event.objects.get(action="plan.approved").data["approvers"]
    assert [(each["by"], each["text"]) for each in told["comments"]] == [("ana", "Go ahead, but keep the old size.")]
    assert agent.gate("write_file", path="infra/main.tf")["allow"]
    assert tidepool("audit", "verify").exit_code == 0


def test_one_person_counts_once_by_whatever_door(key, ana, browser_of):
    approve(ana, key, note="Fine.")
    browser_of(ana).post(f"/plans/{key}/decision/", {**YES, "revision": 1, "note": "Fine."})
    assert approve(ana, key) == "awaiting_approval"
    assert Approval.objects.count() == Event.objects.filter(action="plan.approval_given").count() == 1


def test_a_new_revision_or_an_edit_needs_every_yes_again(key, submit, ana, rita, sam):
    approve(ana, key)
    submit("infra/main.tf", summary="Resize it twice.")
    assert rita.decide(key, "approve", 1).code == "stale_revision"
    assert approve(rita, key, 2) == "awaiting_approval"
    edited = {"summary": "Less.", "approach": "Edit it.", "steps": [{"description": "Less", "files": ["infra/"]}]}
    sam.post(f"plans/{key}/revisions", {"revision": 2, "plan": edited}).ok()
    assert approve(sam, key, 3) == "awaiting_approval"
    assert approve(ana, key, 3) == "executing"


def test_striking_the_protected_file_frees_the_plan_but_not_the_file(key, agent, ana):
    edited = {"summary": "Less.", "approach": "Edit it.", "steps": [{"description": "Less", "files": ["a.py"]}]}
    ana.post(f"plans/{key}/revisions", {"revision": 1, "plan": edited}).ok()
    assert approve(ana, key, 2) == "executing"
    assert not agent.gate("write_file", path="infra/main.tf")["allow"]


def test_one_no_is_enough_and_the_earlier_note_is_not_lost(key, agent, ana, rita):
    approve(ana, key, note="Mind the quota.")
    assert rita.decide(key, "reject").ok()["status"] == "rejected"
    assert [each["text"] for each in agent.call("plan_reject").ok()["plan"]["comments"]] == ["Mind the quota."]


def test_each_of_overlapping_rules_must_be_met_and_only_those_named_count(key, protect, ana, rita, sam, admin):
    protect("*.tf", 1, "SAM")
    assert [approve(each, key) for each in (ana, admin, rita)] == ["awaiting_approval"] * 3
    assert approve(sam, key) == "executing"


@pytest.mark.parametrize("files", [["."], ["infra/"], ["**/*.tf"], ["./Infra/x.tf"], ["/work/app/infra/x"], ["/work"]])
@pytest.mark.parametrize("root", ["/work/app", None])
def test_a_folder_a_pattern_or_another_spelling_needs_the_same(files, root, protect, submit, ana):
    protect("infra", 2)
    assert approve(ana, submit(*files, root=root)) == "awaiting_approval"


@pytest.mark.parametrize("how", ["disabled", "viewer"])
def test_a_yes_lapses_with_its_givers_role(how, key, ana, rita, sam, browser_of):
    approve(ana, key)
    if how == "disabled":
        people.set_active(OPERATOR, ana.user, False)
    else:
        people.set_role(OPERATOR, ana.user, "default", "viewer")
    assert approve(rita, key) == "awaiting_approval"
    assert "ana said yes, but is no longer a reviewer" in browser_of(sam).get(f"/plans/{key}/").text
    assert sam.decide(key, "approve").ok()["decision"]["approvers"] == ["rita", "sam"]


def test_easing_a_rule_starts_nothing_by_itself(key, protect, ana, browser_of):
    approve(ana, key)
    protect("infra", 1)
    assert ana.get(f"plans/{key}")["status"] == "awaiting_approval"
    assert key in browser_of(ana).get("/").text
    assert approve(ana, key) == "executing"


def test_a_rule_added_while_a_plan_waits_counts_at_once(protect, submit, ana):
    key = submit("infra/main.tf")
    protect("infra", 2)
    assert approve(ana, key) == "awaiting_approval"


def test_relay_never_counts_but_can_still_say_no(protect, submit):
    protect("infra")
    relay = new_agent("relay", relay=True)
    submit("infra/main.tf", by=relay)
    refused = relay.call("plan_approve", revision=1, user_said="Yes")
    assert (refused.code, Event.objects.latest("pk").action) == ("person_required", "plan.self_decision_refused")
    assert "user_said" not in relay.call("plan_approve")["error"]["message"]
    assert relay.call("plan_reject", revision=1, user_said="No").ok()["plan"]["status"] == "rejected"

    submit("a.py", by=relay)
    relay.call("plan_approve", revision=1, user_said="Yes").ok()
    relay.call("plan_modify", step_id=1, reason="More", new_description="More", new_files=["infra/a"]).ok()
    assert relay.call("plan_approve", revision=1, step_id=1, user_said="Yes").code == "person_required"


def test_a_change_needs_the_same_people(protect, submit, modify, agent, ana, rita, browser_of):
    protect("infra", 2)
    key = submit("a.py")
    assert approve(ana, key) == "executing"
    agent.call("plan_approve").ok()
    assert ana.post(modify("infra/old.tf"), YES).ok()["status"] == "pending"
    asked = modify("infra/main.tf", reason="Another file after all.")
    assert rita.post(asked, {**YES, "note": "Go on."}).ok()["status"] == "pending"
    assert agent.post("hook", {"event": "news"}).ok()["waiting"]
    assert not agent.gate("write_file", path="infra/main.tf")["allow"]
    queue = browser_of(rita).get("/").context["queue"]
    assert (queue.mine.count, [plan.key for plan in queue.working]) == (0, [key])
    assert "Needs a yes from ana." in browser_of(rita).get(f"/plans/{key}/").text

    assert ana.post(asked, YES).ok()["approvers"] == ["rita", "ana"]
    assert [each["text"] for each in agent.call("plan_status").ok()["plan"]["comments"]] == ["Go on."]
    assert agent.gate("write_file", path="infra/main.tf")["allow"]
    assert tidepool("audit", "verify").exit_code == 0


def test_a_change_to_a_protected_step_needs_them_even_if_it_leaves_the_file_out(protect, modify, agent, ana, rita):
    protect("infra", 2)
    step = {"description": "Resize it", "files": ["infra/main.tf"]}
    plan = {"summary": "Resize.", "approach": "Edit it.", "steps": [step], "files_to_modify": ["infra/main.tf"]}
    key = agent.submit(plan)
    assert [approve(each, key) for each in (ana, rita)][-1] == "executing"
    asked = modify("a.py")
    assert [each.post(asked, YES).ok()["status"] for each in (ana, rita)] == ["pending", "approved"]


def test_the_inbox_its_count_and_notifications_go_to_those_who_can_still_help(
    protect, submit, ana, rita, sam, admin, browser_of
):
    protect("infra", 2, "ana", "rita")
    key = submit("infra/main.tf")
    approve(ana, key)
    plan_id = Approval.objects.get().plan_id
    for person in (ana, rita, sam, admin):
        browser = browser_of(person)
        shown = key in browser.get("/").text, browser.get("/inbox/count/").context["waiting_count"] == 1
        notified = browser.get(f"/inbox/notification/{plan_id}/").status_code == 200
        assert [*shown, notified] == [person is rita] * 3
    page = browser_of(sam).get(f"/plans/{key}/").text
    assert "Needs a yes from rita." in page
    assert "<code>infra</code> is protected, and takes the approval of ana and rita." in page


def test_a_plan_that_cannot_get_its_yeses_says_so_and_stays_in_sight(protect, submit, ana, browser_of):
    protect("infra", 2)
    key = submit("infra/main.tf")
    approve(ana, key)
    inbox = browser_of(ana).get("/")
    assert (inbox.context["waiting_count"], "Too few people can approve it" in inbox.text) == (0, True)
    assert "An admin must add a reviewer or change the rule." in browser_of(ana).get(f"/plans/{key}/").text


def test_the_alert_and_the_agent_name_who_must_decide(protect, submit, agent, rita, sam):
    destinations.add(OPERATOR, "json://127.0.0.1:9/hook", "default", "")
    protect("infra", 1, "rita", "sam")
    agent.call("plan_enter", goal="Resize").ok()
    told = agent.call("plan_exit", markdown="# Resize\n\n1. Edit `infra/main.tf`").ok()["next"]
    assert "`infra` needs the approval of rita or sam" in told
    assert "needs the approval of rita or sam" in Alert.objects.get().body


def test_work_that_no_rule_covers_never_meets_them(protect, submit, ana, browser_of):
    protect("infra", 2)
    key = submit("a.py")
    for url in ("/", f"/plans/{key}/", "/agents/builder/"):
        assert "protect" not in browser_of(ana).get(url).text.lower()
    assert "approvers" not in ana.decide(key, "approve").ok()["decision"]


def test_yeses_at_the_same_instant_approve_it_once(server, project, live_agent, live_reviewer):
    second = server.person(f"second-of-{project}", project=project)
    assert server.run("protect", "add", "api", "--approvers", "2", "--project", project).returncode == 0
    key = live_agent.submit()
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(lambda person: person.decide(key, "approve"), [live_reviewer, second] * 3))
    assert {answer.status for answer in answers} <= {200, 409}
    events = [each for each in second.get(f"events?plan={key}")["results"] if "approv" in each["action"]]
    assert [each["action"] for each in events] == ["plan.approved", "plan.approval_given"]
    assert sorted(events[0]["data"]["approvers"]) == [live_reviewer.name, second.name]
