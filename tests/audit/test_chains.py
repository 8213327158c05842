import gzip
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from tests.support.operating import tidepool
from workplans.events.log import HASHED_FIELDS, event_hash
from workplans.models import Agent, Event, Plan
from workplans.plans import revisions
from workplans.support import database


def problems(*arguments):
    verified = tidepool("audit", "verify", *arguments)
    assert verified.exit_code == 1, verified.output
    return verified.stdout


def approval(plan):
    return plan.events.filter(action="plan.approved")


def stranger():
    return Agent.objects.get(name="stranger")


@pytest.fixture(params=["jsonl", "csv"])
def export(request, worked, tmp_path):
    path = tmp_path / "export"
    path.write_bytes(tidepool("audit", "export", "--format", request.param).stdout_bytes)
    return path


def test_an_untouched_record_is_intact(worked):
    verified = tidepool("audit", "verify")
    assert (verified.exit_code, verified.stderr) == (0, "")
    assert verified.stdout == f"The record is intact: {Event.objects.count()} events checked.\n"


EDITS = {
    "at": F("at") + timedelta(microseconds=1),
    "action": "plan.rejected",
    "actor": "vik",
    "actor_kind": "agent",
    "via": "web",
    "project_id": None,
    "agent_id": None,
    "plan_id": None,
    "revision": 2,
    "sequence": 99,
    "previous_hash": "0" * 64,
    "detail": "{not even JSON",
    "hash": "0" * 64,
}


@pytest.mark.parametrize("field", [field.attname for field in Event._meta.fields if field.name != "id"])
def test_an_edit_of_any_field_is_named(field, worked):
    event = approval(worked).get()
    approval(worked).update(**{field: EDITS[field]})
    assert f"Event {event.pk} (number" in problems().splitlines()[0]
    assert "was changed" in problems().splitlines()[0]
    assert tidepool("audit", "export").exit_code == 0


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite lets a column hold a value of any type")
@pytest.mark.parametrize("damage", ["at = '2027-13-45 00:00:00'", "at = 7", "detail = x'ff00'", "sequence = 'six'"])
def test_a_value_that_makes_no_sense_is_an_edit_too(damage, worked):
    event = worked.events.get(action="step.completed")
    database.execute(f"UPDATE workplans_event SET {damage} WHERE id = {event.pk}")
    problem = problems().splitlines()[0]
    assert (problem.startswith(f"Event {event.pk} "), problem.endswith("was changed.")) == (True, True)
    assert len(tidepool("audit", "export").stdout.splitlines()) == Event.objects.count()


def test_an_edit_with_its_hash_made_to_fit_breaks_the_next_link(worked):
    event = approval(worked).get()
    event.via = "web"
    event.hash = event_hash(*(getattr(event, name) for name in HASHED_FIELDS))
    event.save()
    assert f"(number {event.sequence + 1} in the chain of agent builder) does not follow" in problems()


@pytest.mark.parametrize("sequence", [1, 3])
def test_a_removed_event_is_named(sequence, worked):
    worked.agent.events.filter(sequence=sequence).delete()
    assert f"in the chain of agent builder) follows a gap: number {sequence} was removed.\n" in problems()


def test_a_removed_chain_is_named(worked):
    Event.objects.filter(agent__name="stranger").delete()
    assert problems().startswith("All of the chain of agent stranger was removed.\n")


@pytest.mark.parametrize("field", ["id", "sequence"])
def test_reordered_events_are_named(field, worked):
    first, second = worked.agent.events.filter(sequence__in=[2, 3]).order_by("pk").values_list(field, flat=True)
    for old, new in [(first, 10**9), (second, first), (10**9, second)]:
        worked.agent.events.filter(**{field: old}).update(**{field: new})
    assert problems().count("is out of order" if field == "id" else "was changed") == 2


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("fitting_digest", [False, True])
def test_an_altered_revision_is_named(number, fitting_digest, worked):
    revision = worked.revisions.get(number=number)
    revision.text = revision.text.replace("100 requests", "900 requests")
    if fitting_digest:
        revision.digest = revisions.digest(revision.text)
    revision.save()
    assert f"Plan {worked.key}, revision {number}, was altered after ana approved it" in problems()


@pytest.mark.parametrize(
    "tamper",
    [
        lambda plan: plan.revisions.filter(number=2).delete(),
        lambda plan: plan.steps.filter(number=2).update(description="Drop the table"),
        lambda plan: plan.steps.filter(number=1).update(files=["other.py"]),
        lambda plan: plan.steps.filter(number=3).delete(),
        lambda plan: plan.steps.create(number=4, position=4, description="More"),
        lambda plan: plan.steps.filter(number=1).update(position=9),
        lambda plan: Plan.objects.filter(pk=plan.pk).update(goal="Other"),
        lambda plan: Plan.objects.filter(pk=plan.pk).update(revision=3),
        lambda plan: plan.files.update(path="other.py"),
        lambda plan: Plan.objects.filter(pk=plan.pk).update(agent=stranger()),
        lambda plan: plan.decisions.update(note="Drop it."),
        lambda plan: plan.decisions.update(kind="reject"),
        lambda plan: plan.deviations.update(user_said="Yes"),
        lambda plan: plan.decisions.update(by="vik"),
        lambda plan: plan.deviations.update(decided_by="vik"),
    ],
)
def test_what_pages_show_of_an_approval_is_held_to_the_record(tamper, worked):
    tamper(worked)
    assert f"Plan {worked.key}" in problems()


def test_an_empty_record_is_pointed_out(db):
    assert "The record is empty" in tidepool("audit", "verify").stderr


def test_a_record_that_only_grew_agrees_with_an_export(export, agent):
    exported = Event.objects.count()
    agent.submit(goal="Later")
    verified = tidepool("audit", "verify", "--against", export)
    assert (verified.exit_code, f"all {exported} in the export" in verified.stdout) == (0, True)


def test_only_an_export_shows_a_chain_cut_short_by_an_event_that_changed_nothing(worked, agent, tmp_path):
    agent.submit()
    assert not agent.gate("write_file", path="api/app.py")["allow"]
    export = tmp_path / "export"
    export.write_bytes(tidepool("audit", "export").stdout_bytes)
    last = worked.agent.events.latest("sequence")
    place = f"Event {last.pk} (number {last.sequence} in the chain of agent builder)"
    last.delete()
    assert tidepool("audit", "verify").exit_code == 0
    assert problems("--against", export) == f"{place} is in the export, and was removed.\n"


def test_only_an_export_shows_a_chain_rebuilt(export, worked):
    previous_hash = ""
    for event in worked.agent.events.order_by("sequence"):
        event.detail, event.previous_hash = event.detail.replace("Keep", "Drop"), previous_hash
        previous_hash = event.hash = event_hash(*(getattr(event, name) for name in HASHED_FIELDS))
        event.save()
    worked.decisions.update(note="Drop the old flag.")
    assert tidepool("audit", "verify").exit_code == 0
    first, summary = problems("--against", export).splitlines()
    assert first.startswith(f"Event {approval(worked).get().pk} ")
    assert first.endswith("the chain was rebuilt.")
    assert "events of the chain of agent builder" in summary


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\ufeff" + "\r\n".join(lines),
        lambda lines: "\r".join(lines),
        lambda lines: "\n\n".join(["", *lines, ""]),
        lambda lines: "\n".join([lines[0], *reversed(lines[1:])]),
    ],
)
def test_an_export_is_read_however_it_was_saved(save, export):
    export.write_bytes(save(export.read_text().splitlines()).encode())
    assert f"all {Event.objects.count()} in the export" in tidepool("audit", "verify", "--against", export).stdout


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "holds no events"),
        (lambda whole: whole[:-20], "cut short"),
        (lambda whole: whole.decode().encode("utf-16"), "not UTF-8"),
        (gzip.compress, "not UTF-8"),
        (lambda whole: whole.replace(b",", b";"), "comma-separated"),
        (lambda whole: b'{"id": 1}\n[]\n', "can't be read"),
    ],
)
def test_a_damaged_export_never_passes(damage, cause, export):
    export.write_bytes(damage(export.read_bytes()))
    refused = tidepool("audit", "verify", "--against", export)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert cause in refused.stderr
