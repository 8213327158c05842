from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.callers import PLAN
from tests.support.cast import new_person
from workplans.events.actors import PersonActor
from workplans.models import Plan
from workplans.plans import comments, joining, search
from workplans.plans.arguments import CommentText, HandOverArguments


@pytest.fixture
def plans(agent, other_agent, reviewer):
    limiting = agent.submit(session="a")
    comment = reviewer.post(f"plans/{limiting}/comments", {"text": "Ask the **Straße** team in İzmir"}).ok()
    agent.call("plan_reply", comment_id=comment["id"], text="ΟΔΟΣ doesn’t mind", session="a").ok()
    reviewer.decide(limiting, "approve", note="Behind a flag")
    new_person("Émile").post(f"plans/{limiting}/comments", {"text": "Fine."}).ok()
    agent.gate("write_file", "a", path="scripts/Deploy.sh")
    translated = {
        **PLAN,
        "summary": "添加缓存层 100% Diseño",
        "steps": [{"description": 'Say "hi"', "files": ["x_y.py"]}],
    }
    return limiting, other_agent.submit(translated, goal="Translate")


def found(**filters):
    return [plan.key for plan in search.find(Plan.objects.all(), **filters)]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, [1, 0]),
        ({"text": "BUCKET"}, [1, 0]),
        ({"text": "limiting rate"}, [0]),
        ({"text": "limiting translate"}, []),
        ({"text": "缓存"}, [1]),
        ({"text": "disen\u0303o"}, [1]),
        ({"text": "diseno"}, [1]),
        ({"text": "ΟΔΌΣ"}, [0]),
        ({"text": '"hi" 100%'}, [1]),
        ({"text": "%"}, []),
        ({"text": "IT in"}, [0]),
        ({"text": "ck"}, []),
        ({"file": "py"}, [1, 0]),
        ({"person": "an"}, []),
        ({"text": "NEAR(a b) OR * \x00"}, []),
        ({"file": "./api/limits.py"}, [0]),
        ({"file": "deploy.sh"}, [0]),
        ({"file": "x_y"}, [1]),
        ({"file": "a_p.py"}, []),
        ({"file": "bucket"}, []),
        ({"agent": "stranger"}, [1]),
        ({"agent": "Stranger"}, [1]),
        ({"agent": "STRANGER", "text": "bucket"}, [1]),
        ({"agent": "nobody", "text": "bucket"}, []),
        ({"person": "ana"}, [0]),
        ({"person": "ÉMILE"}, [0]),
        ({"text": '"Rate Limiting"'}, [0]),
        ({"text": "“rate limiting,” bucket"}, [0]),
        ({"text": '"limiting rate"'}, []),
        ({"text": '"rate limiting'}, [0]),
        ({"text": '"flag ask"'}, []),
        ({"text": "limiting,"}, [0]),
        ({"text": "(limiting),rate. - it,"}, [0]),
        ({"text": "缓存，"}, [1]),
        ({"text": '"behind a flag"'}, [0]),
        ({"text": '"the STRASSE team" izmir'}, [0]),
        ({"text": "οδος doesn't"}, [0]),
        ({"text": ".\\api\\limits.py"}, [0]),
        ({"status": "executing", "text": "bucket"}, [0]),
    ],
)
def test_filters(filters, expected, plans):
    assert found(**filters) == [plans[index] for index in expected]


def test_dates_include_both_ends(plans):
    today = timezone.now().date()
    assert len(found(since=today - timedelta(1), until=today)) == 2
    assert found(since=today + timedelta(1)) == found(until=today - timedelta(2)) == []


def test_the_index_can_be_rebuilt(plans):
    search.rebuild()
    assert found(file="deploy.sh") == [plans[0]]


def test_a_comment_is_found_as_it_now_stands(agent, reviewer):
    key = agent.submit()
    comment = reviewer.post(f"plans/{key}/comments", {"text": "Zebra"}).ok()["id"]
    assert found(text="zebra") == [key]
    comments.edit(PersonActor(reviewer.user, "web"), key, comment, CommentText(text="Okapi"))
    assert (found(text="zebra"), found(text="okapi")) == ([], [key])
    comments.delete(PersonActor(reviewer.user, "web"), key, comment)
    assert found(text="okapi") == []


def test_a_plan_that_was_handed_over_is_found_by_its_new_agent(agent, other_agent, reviewer):
    key = agent.submit()
    assert found(agent="builder", text="bucket") == [key]
    joining.hand_over(PersonActor(reviewer.user, "web"), key, HandOverArguments(agent="stranger"))
    assert (found(agent="builder", text="bucket"), found(agent="stranger", text="bucket")) == ([], [key])


def test_a_word_that_is_taken_for_a_common_one_finds_the_same(plans, monkeypatch):
    """PostgreSQL then reads the plans newest first, and not through its index."""
    monkeypatch.setattr(search.tables, "_COMMON", 0)
    assert (found(text="bucket"), found(text="bucket", agent="builder")) == ([plans[1], plans[0]], [plans[0]])
