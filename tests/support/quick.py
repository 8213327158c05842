"""Which tests `make test-quick` leaves out, and a guard that keeps the rest quick.

A test is marked `slow` when it uses one of the fixtures below, or when its file imports `Server`.
Any other test can carry the mark by hand.
"""

import subprocess
from pathlib import Path
from unittest import mock

import pytest

from tests.support.server import Server

SLOW_FIXTURES = {"server", "cluster", "new_context", "stage"}

# A word in the command line of: Tidepool's server, Playwright, PostgreSQL and nginx.
SLOW_PROGRAMS = {"serve", "run-driver", "initdb", "nginx"}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or getattr(item.module, "Server", None) is Server:
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    if item.get_closest_marker("slow"):
        return (yield)
    start = subprocess.Popen.__init__

    def guarded(process, args, *more, **options):
        words = args if isinstance(args, list | tuple) else str(args).split()
        if SLOW_PROGRAMS.intersection(Path(str(word)).name for word in words):
            pytest.fail(f"A quick test may not start a server or a browser. Mark it @pytest.mark.slow. It ran: {args}")
        start(process, args, *more, **options)

    with mock.patch.object(subprocess.Popen, "__init__", guarded):
        return (yield)
