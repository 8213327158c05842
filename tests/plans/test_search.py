from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.callers import PLAN
from workplans.models import Plan
from workplans.plans import search


@pytest.fixture
def plans(agent, other_agent, reviewer):
    limiting = agent.submit(session="a")
    reviewer.decide(limiting, "approve")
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
        ({"person": "ana"}, [0]),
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
