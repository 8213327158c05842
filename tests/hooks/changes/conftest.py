import os
from unittest.mock import patch

import pytest

from tests.support.working import Work
from tidepool.hooks import main


@pytest.fixture
def hook_of(hook_of):
    """The same hook without a process of its own, whose start is most of an event's time."""

    def of(*arguments, **options):
        def respond(raw):
            with patch.dict(os.environ, hook.env, clear=True):
                return main.respond(hook.client, lambda: raw)[0]

        hook = hook_of(*arguments, **options)
        hook.start_with, hook.answer = respond, lambda answer: answer
        return hook

    return of


@pytest.fixture
def start(hook, live_reviewer):
    """Approves a plan. What the test did before that is how the checkout stood."""

    def started(*files, hook=hook, **options):
        return Work(hook, live_reviewer, files or ("a.py", "b.py"), **options)

    return started
