"""`verify` compares every row with what the events say it should be."""

import os
import tracemalloc
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection, models, transaction
from django.utils import timezone

from tests.audit import moves
from tests.support.callers import PLAN
from tests.support.delivering import Work, edit
from tests.support.operating import OPERATOR, tidepool
from tests.support.states import plan_in
from workplans.accounts import agents
from workplans.audit.chains import Verification
from workplans.audit.replay.tables import EXEMPT_MODELS, TABLES
from workplans.events.log import record
from workplans.models import Agent, Comment, Decision, Deviation, Plan, PlanStep, Session
from workplans.plans import search
from workplans.sessions import dialogs
from workplans.support import database

pytestmark = pytest.mark.django_db

# They leave a row in every table.
STORY = """
    start allow add_destination sign_on protect enter try_command let_time_pass submit keep_prompt comment reply ask
    answer approve approve_too collect change_files run_check modify complete_step write_todos complete
"""


def problems():
    return list(Verification().problems())


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.fixture
def story():
    team = moves.Team()
    for move in STORY.split():
        getattr(team, move)()
    assert problems() == []


@pytest.mark.parametrize("model", [User, *apps.get_app_config("workplans").get_models()], ids=lambda it: it.__name__)
def test_every_field_is_compared_or_exempt_for_a_reason(model):
    """If this fails: say the new field in an event, replay that, and list the field in audit/replay/tables.py."""
    if model in EXEMPT_MODELS:
        assert (bool(EXEMPT_MODELS[model]), model in TABLES) == (True, False)
        return
    table = TABLES[model]
    compared = {model._meta.get_field(name.partition("__")[0]).name for name in table.compared} - {"id"}
    fields = {field.name for field in (*model._meta.concrete_fields, *model._meta.many_to_many)} - {"id"}
    assert (fields - table.exempt.keys(), table.exempt.keys() - fields) == (compared, set())
    assert all(table.exempt.values())


def other_than(field, value):
    if field.is_relation:
        return 9999  # foreign keys are checked at a commit, which never comes
    if isinstance(field, models.DateTimeField):
        return (value or timezone.now()) + timedelta(minutes=2)
    if isinstance(field, models.BooleanField):
        return not value
    if isinstance(field, models.JSONField):
        return ["altered"]
    return (value or 0) + 77 if isinstance(field, models.IntegerField) else "zzz"


def test_a_change_to_any_compared_field_is_found(story):
    missed = []
    for model, table in TABLES.items():
        row = model._base_manager.order_by("pk").first()
        assert row, f"The story leaves no {model.__name__}."
        names = {name: model._meta.get_field(name.partition("__")[0]) for name in table.compared if name != "id"}
        # Fields of the row itself are each named in a finding, so they are tried all at once.
        plain = [name for name in names if name not in table.key_fields and "__" not in name]
        for some in filter(None, (plain, *([name] for name in names if name not in plain))):
            changes = {names[name].attname: other_than(names[name], getattr(row, names[name].attname)) for name in some}
            with undone():
                model._base_manager.filter(pk=row.pk).update(**changes)
                found = "\n".join(problems())
            missed += [(model, name) for name in some if not (f": {name} is " in found if some is plain else found)]
    assert missed == []


def test_a_row_that_is_removed_from_any_table_or_added_to_it_is_found(story):
    for model in TABLES:
        row = model._base_manager.order_by("pk").first()
        with undone():
            database.execute(f"DELETE FROM {model._meta.db_table} WHERE id = %s", [row.pk])
            assert any(" is on the record, but was removed" in each for each in problems()), model
        with undone():
            unique = {name for each in model._meta.constraints for name in each.fields[-1:]}
            for field in model._meta.concrete_fields:
                if field.is_relation and (field.unique or field.name in unique):
                    setattr(row, field.name, field.related_model.objects.exclude(pk=getattr(row, field.attname)).last())
                elif field.unique or field.name in unique:
                    setattr(row, field.attname, other_than(field, getattr(row, field.attname)))
            row.pk = None
            model._base_manager.bulk_create([row])
            words = "session `zzz`: " if model is Session else " is not on the record"
            assert any(words in each for each in problems()), model


@pytest.mark.parametrize("status", ["cancelled", "paused"])
def test_a_stopped_plan_that_is_set_executing(status, agent, reviewer):
    key = plan_in("executing", agent, reviewer)
    reviewer.decide(key, {"cancelled": "cancel", "paused": "pause"}[status]).ok()
    Plan.objects.update(status="executing")
    verified = tidepool("audit", "verify")
    assert verified.exit_code == 1
    assert verified.stdout == f'Plan {key}: status is "executing", but the record says "{status}".\n'


def test_a_finding_names_the_row_the_field_and_both_values(agent, reviewer):
    rejected = plan_in("rejected", agent, reviewer, session="first")
    work = Work(agent, reviewer)
    work.change(edit("api/limits.py"), edit("stray.py"))
    work.step(1)
    comment = reviewer.post(f"plans/{work.id}/comments", {"text": f"{'So. ' * 100}Keep the flag."}).ok()
    agents.set_policies(OPERATOR, Agent.objects.get(), strict=True)

    Agent.objects.update(strict=False)
    Decision.objects.filter(kind="reject").update(by="vik")
    PlanStep.objects.filter(status="completed").update(evidence="observed")
    Comment.objects.update(text=f"{'So. ' * 100}Drop the flag.")
    Deviation.objects.all().delete()

    before = "…" + "So. " * 15
    assert problems() == [
        "Agent builder: strict is false, but the record says true.",
        f'Plan {work.id}, step 1: evidence is "observed", but the record says "reported".',
        f'Plan {rejected}, the decision to reject revision 1: by is "vik", but the record says "ana".',
        f'Plan {work.id}, comment {comment["id"]}: text is "{before}Drop the flag.", '
        f'but the record says "{before}Keep the flag.".',
        f"Plan {work.id}, a deviation (unplanned_file) is on the record, but was removed "
        '(description "stray.py was changed in the checkout, and the plan does not name it.").',
    ]


def test_a_later_change_does_not_make_an_alteration_pass(agent, reviewer):
    plan_in("awaiting_approval", agent, reviewer, session="one")
    Agent.objects.update(relay=True)
    Session.objects.update(plan=None)
    agents.set_policies(OPERATOR, Agent.objects.get(), plan_after=3)
    agent.gate("read_file", "one", path="a.py")
    assert [each.partition(" is ")[0] for each in problems()] == [
        "Agent builder: relay",
        "Agent builder, session `one`: plan_id",
    ]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM workplans_search",
        "UPDATE workplans_search SET words = replace(words, 'bucket', 'basket')",
        "UPDATE workplans_search SET files = NULL",
        "UPDATE workplans_search SET tags = ''",
        "UPDATE workplans_search_glob SET pattern = 'other/*'",
    ],
)
def test_a_plan_that_is_hidden_from_searches_is_found_and_can_be_put_back(damage, agent):
    key = agent.submit({**PLAN, "steps": [{"description": "Add the bucket", "files": ["api/*.py"]}]})
    assert problems() == []  # it waits to be indexed
    search.catch_up()
    assert problems() == []
    database.execute(damage)
    [problem] = problems()
    assert problem.startswith(f"Plan {key}: its entry in the search index ") and "`tidepool audit reindex`" in problem
    assert tidepool("audit", "reindex").exit_code == 0
    assert (problems(), Plan.objects.get().search_is_stale) == ([], False)


def test_an_event_that_fits_nothing_before_it_is_named(agent):
    with database.writing(None):
        record(OPERATOR, "question.withdrawn", Agent.objects.get(), id=7)
    [problem] = problems()
    assert problem.endswith("can't be replayed: question.withdrawn does not fit the events before it.")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite lets a column hold a value of any type")
@pytest.mark.parametrize(
    "damage",
    ["created_at = '2027-13-45 00:00:00'", "created_at = 7", "goal = x'ff00'", "steps_done = 'six'", "gated = 2"],
)
def test_a_value_that_makes_no_sense_is_a_finding(damage, agent):
    key = agent.submit()
    database.execute(f"UPDATE workplans_plan SET {damage}")
    [problem] = problems()
    assert problem.startswith(f"Plan {key}: {damage.split()[0]} is ")


def test_a_permission_prompt_may_go_only_once_it_is_closed(agent, monkeypatch):
    monkeypatch.setattr(dialogs, "_STILL_ON_PAGES", timedelta())
    dialog = {"id": "d", "kind": "permission", "questions": [{"text": "Run make?"}]}
    agent.post("hook", {"event": "dialog", "session": "one", "dialog": dialog}).ok()
    questions = Agent.objects.get().questions
    with undone():
        questions.all().delete()
        assert len(problems()) == 1
    agent.post("hook", {"event": "end", "session": "one"}).ok()
    dialogs.delete_old_permissions()
    assert (questions.count(), problems()) == (0, [])


@pytest.mark.parametrize("seed", range(int(os.environ.get("TIDEPOOL_WALKS", "2"))))
def test_no_sequence_of_real_moves_is_a_finding(seed):
    team = moves.Team(seed)
    for _ in range(8):
        made = []
        for _ in range(40):
            search.catch_up()  # so that a move which fails to mark its plan leaves the index behind
            made.append(moves.step(team))
        assert problems() == [], made


def test_memory_does_not_grow_with_the_rows(agent):
    stored = Agent.objects.get()

    def peak_after(first, last):
        with database.writing(stored.pk):
            sessions = Session.objects.bulk_create(
                Session(agent=stored, key=str(number), root="/work" * 50) for number in range(first, last)
            )
            for session in sessions:
                record(OPERATOR, "session.updated", stored, session=session.key, root=session.root)
        tracemalloc.start()
        try:
            assert problems() == []
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short, long = peak_after(0, 450), peak_after(450, 1500)
    assert long < short * 1.25
