import pytest
from django.test import Client


@pytest.fixture
def browser_of(db):
    def make(person):
        client = Client()
        client.force_login(person.user)
        return client

    return make


@pytest.fixture
def browser(browser_of, reviewer):
    return browser_of(reviewer)


@pytest.fixture
def key(agent):
    """A plan that awaits approval."""
    return agent.submit()
