import pytest

from tests.support.states import plan_in
from workplans.models import Agent, Plan, Session
from workplans.support import database


@pytest.mark.parametrize("model", [Agent, Plan, Session])
def test_plain_sql_gives_the_same_instances_as_a_queryset(model, agent, reviewer):
    plan_in("executing", agent, reviewer)
    agent.gate("read_file", path="a.py")

    def values(rows):
        return [[getattr(row, field.attname) for field in model._meta.concrete_fields] for row in rows]

    found = database.instances(model, "id > %s", [0], doubled="id * 2")
    assert repr(values(found)) == repr(values(model.objects.all())) != "[]"
    assert [row.doubled for row in found] == [row.pk * 2 for row in found]
