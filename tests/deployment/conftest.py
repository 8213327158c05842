import pytest

from tests.support import postgres
from tests.support.needs import need


@pytest.fixture(scope="package")
def cluster():
    """One of our own, whichever database the suite runs on, because these tests restart it."""
    need(postgres.programs(), "PostgreSQL's server")
    with postgres.Cluster() as running:
        yield running
