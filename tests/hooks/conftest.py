import pytest

from tests.support.checkouts import new_checkout
from tests.support.hooks import Hook


@pytest.fixture
def checkout(tmp_path):
    return new_checkout(tmp_path / "my project")


@pytest.fixture
def hook_of(checkout, tmp_path, live_agent):
    def of(client, session="one", agent=live_agent):
        return Hook(client, checkout, tmp_path / "home", agent, session)

    return of


@pytest.fixture
def hook(hook_of):
    return hook_of("claude")
