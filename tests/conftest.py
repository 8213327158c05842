import gc
import itertools

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.support.cast import new_agent, new_person
from tests.support.server import Server

pytest_plugins = ["tests.support.quick"]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

_numbers = itertools.count(1)


def pytest_collection_finish():
    """What has been imported stays to the end, so the garbage collector need not go through it again and again."""
    gc.freeze()


@pytest.fixture
def agent(db):
    return new_agent("builder")


@pytest.fixture
def other_agent(db):
    return new_agent("stranger")


@pytest.fixture
def reviewer(db):
    return new_person("ana")


@pytest.fixture
def viewer(db):
    return new_person("vik", role="viewer")


@pytest.fixture
def outsider(db):
    return new_person("omar", project="elsewhere")


@pytest.fixture
def admin(db):
    return new_person("root", admin=True)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real server that tests share. Keep to a `project` of your own on it."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def project():
    """A name that no other test uses."""
    return f"project-{next(_numbers)}"


@pytest.fixture
def live_agent(server, project):
    return server.agent(f"agent-of-{project}", project=project)


@pytest.fixture
def live_reviewer(server, project):
    return server.person(f"reviewer-of-{project}", project=project)
