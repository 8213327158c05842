"""Striking a secret out: it goes from every copy, and the record still proves what it did."""

import json
import re
from pathlib import Path

import orjson
import pytest

from tests.support.callers import PLAN
from tests.support.cast import new_person
from tests.support.conversations import Conversation
from tests.support.delivering import Work, edit, plan_of
from tests.support.operating import OPERATOR, tidepool
from tests.support.states import everything_stored
from workplans.alerts import destinations
from workplans.audit import strikes
from workplans.events import log
from workplans.events.actors import AgentActor, PersonActor
from workplans.events.fingerprints import MARK, fingerprint
from workplans.gate import allowing
from workplans.models import Agent, Event, Plan, Project
from workplans.plans import search
from workplans.storage import leftovers
from workplans.striking import strike
from workplans.striking.secret import Secret
from workplans.support.database import writing
from workplans.support.errors import Forbidden, Invalid, WrongState

SECRET = "Zq7madeUp9x"
WHY = "Pasted by mistake."


@pytest.fixture(autouse=True)
def no_vacuum(monkeypatch):
    """It can't run inside a test's transaction. The browser test has the real one."""
    monkeypatch.setattr(leftovers, "clear", lambda: True)


@pytest.fixture
def leaked(agent, reviewer):
    """A finished plan with the secret wherever an agent or a person can write."""
    destinations.add(OPERATOR, "json://127.0.0.1:9/", "default", "Chat")
    said = f"Use {SECRET} here"
    check = f"./check --key {SECRET}"
    markdown = (
        f"# Log in with {SECRET}\n\n## Steps\n\n1. {said}, in `api/app.py`\n\n## Verification\n\n```\n{check}\n```\n"
    )
    chat = Conversation(agent, "one")
    chat.call("plan_enter", goal=said).ok()
    chat.shell(f"./deploy {SECRET}")
    chat.report("ran", command=f"tidepool try -- {check}", succeeded=True)
    for text in (markdown.replace("check --key", "old"), markdown):
        key = chat.call("plan_exit", markdown=text).ok()["plan"]["id"]
    comment = reviewer.post(f"plans/{key}/comments", {"text": said, "step_id": 1, "quote": said}).ok()
    chat.call("plan_reply", comment_id=comment["id"], text=said).ok()
    asked = chat.call("plan_ask", question=said, options=[said, "No"]).ok()["questions"][0]["id"]
    reviewer.post(f"questions/{asked}/answer", {"text": said}).ok()
    reviewer.decide(key, "approve", revision=2, note=said).ok()
    chat.call("todo_write", todos=[{"id": "1", "content": said, "status": "pending"}]).ok()
    asked = chat.call("plan_modify", step_id=1, reason=said, new_description=f"{said}!").ok()["plan"]["modifications"]
    reviewer.post(f"deviations/{asked[0]['id']}/decision", {"decision": "approve", "note": said}).ok()
    chat.report("changed", files=[edit("api/app.py", f"login({SECRET})")])
    chat.report("ran", command=check, succeeded=True, checkout_watched=True, verdict="passed")
    reviewer.post(f"plans/{key}/comments", {"text": said, "path": "api/app.py", "line": 2}).ok()
    chat.call("plan_step_complete", step_id=1, verification_result=said).ok()
    chat.call("plan_complete", summary=said, deviations=[said]).ok()
    reviewer.post(f"plans/{key}/comments", {"text": f"Not yet delivered: {SECRET}"}).ok()
    return Plan.objects.get(key=key)


def exported(folder, format="jsonl"):
    path = folder / f"record.{format}"
    path.write_bytes(tidepool("audit", "export", "--format", format).stdout_bytes)
    return path


def verify(*arguments):
    return tidepool("audit", "verify", *arguments)


def check_offline(folder, monkeypatch):
    [script] = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/audit.md").read_text(), re.S)
    exported(folder)
    monkeypatch.chdir(folder)
    exec(script, {})


def test_it_goes_from_every_copy_and_the_record_still_verifies(leaked, agent, tmp_path, monkeypatch):
    earlier = [exported(tmp_path, "csv"), exported(tmp_path).rename(tmp_path / "earlier")]
    earlier.append(tmp_path / "head")
    earlier[-1].write_text(earlier[1].read_text().splitlines()[-1])
    holders = {table for table, rows in everything_stored().items() if SECRET in str(rows)}
    assert holders >= {"Alert", "CallText", "CommandRun", "Event", "FileChange", "Reply", "TodoItem", "TriedRun"}
    assert list(search.find(Plan.objects.all(), text=SECRET)) == [leaked]

    seen = strike.preview(OPERATOR, SECRET)
    assert SECRET not in str(seen.lines())
    assert strike.strike(OPERATOR, SECRET, WHY).found.total == seen.total

    assert SECRET not in str(everything_stored())
    assert not search.find(Plan.objects.all(), text=SECRET)
    assert agent.call("todo_read", session="one")["todos"][0]["content"] == "Use ‹struck-1› here"
    for against in ([], *(["--against", path] for path in earlier)):
        verified = verify(*against)
        assert verified.exit_code == 0, verified.output
        assert WHY in verified.stdout
    check_offline(tmp_path, monkeypatch)


def test_nothing_that_is_left_lets_a_guess_be_tested(leaked):
    digests = list(leaked.revisions.values_list("digest", flat=True))
    old_checks = [f"./old {SECRET}"]
    digests += [fingerprint(value)[MARK] for value in (leaked.checks, old_checks, leaked.file_changes.get().patch)]
    strike.strike(OPERATOR, SECRET, WHY)
    stored = str(everything_stored())
    assert [digest for digest in digests if digest in stored] == []
    for event in Event.objects.filter(detail__contains="‹struck-1›"):
        event.detail = event.detail.replace("‹struck-1›", SECRET)
        assert log.event_hash(*(getattr(event, name) for name in log.HASHED_FIELDS)) != event.hash


def test_the_strike_says_who_where_and_why(leaked):
    strike.strike(PersonActor(new_person("root", admin=True).user, "admin"), SECRET, WHY)
    event = leaked.events.get(action=strikes.STRUCK)
    assert (event.actor, event.data["why"], event.data["where"]["comment"]) == ("root", WHY, 3)


def test_a_second_strike_may_touch_the_same_events(leaked, tmp_path, monkeypatch):
    earlier = exported(tmp_path).rename(tmp_path / "earlier")
    strike.strike(OPERATOR, SECRET, "Oops: other-secret")
    strike.strike(OPERATOR, "other-secret\nLog in with", WHY)
    assert "other-secret" not in str(everything_stored())
    assert verify("--against", earlier).exit_code == 0
    check_offline(tmp_path, monkeypatch)


def test_an_event_of_the_released_version_is_struck_too(agent, monkeypatch):
    row = Agent.objects.get()
    with monkeypatch.context() as patch, writing(row.pk):
        patch.setattr(log, "SALT", "session")  # it had no salt
        log.record(AgentActor(row, "api"), "gate.refused", row, tool="Bash", target=f"mysql -p{SECRET}", reason="No.")
    assert strike.strike(OPERATOR, SECRET, WHY).found.unsalted == 1
    assert Event.objects.get(action="gate.refused").data["target"] == "mysql -p‹struck-1›"
    assert verify().exit_code == 0


def test_a_plan_that_was_handed_over_is_struck_in_both_chains(agent, reviewer):
    second = tidepool("agent", "add", "second")
    assert second.exit_code == 0
    key = agent.submit(goal=f"Use {SECRET}")
    reviewer.post(f"plans/{key}/hand-over", {"agent": "second"}).ok()
    strike.strike(OPERATOR, SECRET, WHY)
    assert SECRET not in str(everything_stored())
    assert verify().exit_code == 0


@pytest.mark.parametrize(
    ("secret", "stored"),
    [
        ("p@ss_wörd*1", "p%40ss_w%C3%B6rd%2A1"),
        ("p@ss*word1", "p＠ss∗word1"),
        ("pass_word_1", r"pass\_word\_1"),
        ("it's-secret", "it'\"'\"'s-secret"),
        ('back\\slash"1', 'back\\slash"1'),
        ("a-long-secret-cut-short", "a-long-secr"),
    ],
)
def test_other_spellings_go_too(secret, stored):
    assert Secret(secret, 1).struck(f"<{stored}…>") == "<‹struck-1›…>"


def test_a_secret_with_quotes_and_accents_is_found_in_json(agent):
    secret = 'é"\\ü%_key1'
    agent.submit({**PLAN, "risks": [secret, {"url": secret, secret: "High"}]})
    agent.call("plan_ask", question="Which?", options=[secret, "No"]).ok()
    strike.strike(OPERATOR, secret, WHY)
    assert "key1" not in str(everything_stored())
    assert verify().exit_code == 0


# What a strike can't be used for


def pose_as_a_strike(event, vouch, **changes):
    for name, value in changes.items():
        setattr(event, name, value)
    event.save()
    if vouch:
        now = log.event_hash(*(getattr(event, name) for name in log.HASHED_FIELDS))
        with writing(event.agent_id):
            log.record(OPERATOR, strikes.STRUCK, event.plan, strike=9, why="Forged", struck_events=[(event.pk, now)])


def test_a_marker_without_a_strike_is_caught(leaked, tmp_path, monkeypatch):
    event = leaked.events.get(action="plan.approved")
    pose_as_a_strike(event, vouch=False, detail=event.detail.replace(SECRET, "‹struck-1›"))
    assert f"Event {event.pk} " in verify().stdout
    with pytest.raises(AssertionError):
        check_offline(tmp_path, monkeypatch)


def test_an_edit_after_a_strike_is_caught(leaked):
    strike.strike(OPERATOR, SECRET, WHY)
    event = leaked.events.get(action="plan.approved")
    pose_as_a_strike(event, vouch=False, detail=event.detail.replace("here", "‹struck-1›"))
    assert f"Event {event.pk} " in verify().stdout


def test_a_strike_does_not_cover_up_an_earlier_edit(leaked):
    leaked.events.filter(action="plan.approved").update(via="web")
    strike.strike(OPERATOR, SECRET, WHY)
    assert "was changed" in verify().stdout
    assert SECRET not in str(everything_stored())


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@pytest.mark.parametrize("change", ["actor", "words"])
def test_a_forged_strike_with_right_hashes_is_caught_by_an_earlier_export(leaked, tmp_path, format, change):
    earlier = exported(tmp_path, format)
    event = leaked.events.get(action="plan.approved")
    reworded = orjson.dumps({**json.loads(event.detail), "note": "Never use ‹struck-9›"}).decode()
    pose_as_a_strike(event, vouch=True, **({"actor": "vik"} if change == "actor" else {"detail": reworded}))
    assert "differs from the export by more than struck text" in verify("--against", earlier).stdout


def refused(text, error=WrongState, why=WHY, actor=OPERATOR):
    before = everything_stored()
    with pytest.raises(error) as raised:
        strike.strike(actor, text, why)
    assert everything_stored() == before
    return raised.value.message


def test_names_states_and_changed_files_stay(agent):
    approver = new_person("roberta")
    work = Work(agent, approver)
    work.change(edit("api/unplanned.py"))
    allowing.add(OPERATOR, Project.objects.get(), "flask routes *")
    for text in ("roberta", "executing", "plan.approved", "unplanned.py", "routes", work.id):
        assert "never alters" in refused(text)


def test_a_planned_path_goes_only_when_the_gate_is_done_with_it(agent, reviewer):
    work = Work(agent, reviewer, plan_of((f"keys/{SECRET} generated/", "")))
    work.change(edit("generated/a.py"))
    assert "may still act on" in refused(SECRET)
    work.finish()
    work.decide("accept").ok()
    work.call("plan_status", plan_id=work.id)
    refused("generated/")
    strike.strike(OPERATOR, SECRET, WHY)
    assert SECRET not in str(everything_stored())
    assert verify().exit_code == 0


def test_a_path_that_only_an_earlier_revision_names_stays_if_it_allowed_a_change(agent, reviewer):
    work = Work(agent, reviewer, plan_of(("generated/*.py", "")))
    work.change(edit("generated/a.py"))
    work.modify(1, new_files=["b.py"])
    work.finish()
    work.decide("accept").ok()
    assert "the files" in refused("generated/*.py")


def test_a_scope_is_not_lifted(agent):
    agent.call("plan_enter", goal="Look", scope="backend/api").ok()
    assert "scope" in refused("backend/")


def test_a_failed_check_is_not_hidden(agent, reviewer):
    work = Work(agent, reviewer, plan_of(("a.py", "pytest")))
    work.run("python -m pytest", succeeded=False)
    assert work.checks["pytest"] == "failed"
    assert "evidence" in refused("python -m pytest")


def test_the_record_verifies_when_a_check_is_struck_whole(agent):
    agent.submit("# Tidy up\n\n1. Change `a.py`\n\n## Verification\n\n- `pytest -q`\n- `make lint`\n")
    strike.strike(OPERATOR, "pytest -q", WHY)
    assert verify().exit_code == 0


def test_a_label_is_not_cut_short_to_fit_the_marker(agent):
    destinations.add(OPERATOR, "json://127.0.0.1:9/", "default", "Zq7mad".ljust(100, "x"))
    assert "would not fit" in refused("Zq7mad")


def test_bad_input_changes_nothing(leaked, reviewer):
    for text in ("", "short", f"{SECRET}\nab", "nul\0here", "‹struck-1›", "x" * 5000):
        refused(text, Invalid)
    for why in (" ", f"Leaked {SECRET}", "x" * 501):
        refused(SECRET, Invalid, why)
    refused(SECRET, Forbidden, actor=PersonActor(reviewer.user, "web"))


def test_an_agent_may_not_run_the_command(agent):
    assert "own controls" in Conversation(agent, "one").shell("tidepool audit strike --why x --yes")["reason"]


# The doors


def test_the_command_lists_first_and_strikes_only_when_told(leaked):
    listed = tidepool("audit", "strike", input=f"{SECRET}\n")
    assert f"Plan {leaked.key}, reply: Use ‹struck-1› here" in listed.stdout
    assert tidepool("audit", "strike", "--why", WHY, input=SECRET).exit_code == 1
    assert SECRET in str(everything_stored())
    struck = tidepool("audit", "strike", "--why", WHY, "--yes", input=SECRET)
    assert (struck.exit_code, SECRET in struck.output + str(everything_stored())) == (0, False)
    assert "not stored anywhere" in tidepool("audit", "strike", input=SECRET).stderr


def test_only_an_admin_is_led_from_a_page_to_the_strike(agent, reviewer, client):
    key = agent.submit()
    pages = [f"/plans/{key}/", "/agents/builder/"]
    root = new_person("root", admin=True).user

    def offered(user):
        client.force_login(user)
        return ["/strike/?" in client.get(page).text for page in pages]

    assert offered(root) == [False, False]
    agent.call("todo_write", todos=[{"content": f"Run mysql -p{SECRET}", "status": "pending"}]).ok()
    assert (offered(reviewer.user), offered(root)) == ([False, False], [True, True])
    url = f"/admin/workplans/event/strike/?plan={key}"
    assert client.get(url).context["evident"] == [SECRET]
    assert "mysql -p‹struck-1›" in client.post(url, {"secret": SECRET}).text
    assert client.post(url, {"secret": SECRET, "why": SECRET, "strike": ""}).status_code == 400
    assert "is struck out" in client.post(url, {"secret": SECRET, "why": WHY, "strike": ""}).text
    assert offered(root) == [False, False]
