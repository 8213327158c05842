import pytest
from django.test import Client

from tests.support.cast import new_person
from tests.support.operating import OPERATOR
from workplans.models import Project
from workplans.protection import rules


@pytest.fixture
def protect(agent):
    return lambda glob, approvers=1, *names: rules.add(
        OPERATOR, Project.objects.get(name="default"), glob, approvers, names
    )


@pytest.fixture
def ana(reviewer):
    return reviewer


@pytest.fixture
def rita(db):
    return new_person("rita")


@pytest.fixture
def sam(db):
    return new_person("sam")


@pytest.fixture
def submit(agent):
    """A plan with one step, which names these files."""

    def submit(*files, by=agent, summary="Resize the pool.", **common):
        step = {"id": 1, "description": "Resize it", "files": list(files)}
        return by.submit({"summary": summary, "approach": "Edit it.", "steps": [step]}, **common)

    return submit


@pytest.fixture
def modify(agent):
    """Asks to change step 1. Returns the address of the decision on that."""

    def modify(*files, reason="It needs more."):
        asked = agent.call("plan_modify", step_id=1, reason=reason, new_description="More", new_files=list(files))
        return f"deviations/{asked.ok()['plan']['modifications'][-1]['id']}/decision"

    return modify


@pytest.fixture
def browser_of(db):
    def make(person):
        client = Client()
        client.force_login(person.user)
        return client

    return make
