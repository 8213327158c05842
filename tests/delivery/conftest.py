import pytest
from django.test import Client

from tests.support.delivering import Work, plan_of


@pytest.fixture
def browser(reviewer):
    client = Client()
    client.force_login(reviewer.user)
    return client


@pytest.fixture
def start(agent, reviewer):
    """Approve a plan, given as Markdown or as its steps."""

    def approved(*steps, **more):
        return Work(agent, reviewer, steps[0] if isinstance(steps[0], str | dict) else plan_of(*steps), **more)

    return approved
