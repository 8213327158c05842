"""Which tests `make test-quick` leaves out, and a guard that keeps the rest quick.

A test is marked `slow` when it uses one of the fixtures below, or when its file imports `Server` or is a sweep.
Any other test can carry the mark by hand.
"""

import subprocess
from pathlib import Path
from unittest import mock

import pytest

from tests.support.server import Server

SLOW_FIXTURES = {"server", "cluster", "new_context", "stage"}

# Each of these tries every model, address, status or sequence, and takes many seconds.
SWEEPS = {
    "admin/test_every_model.py",
    "accounts/test_every_url.py",
    "audit/test_chains.py",
    "audit/test_replay.py",
    "delivery/test_final_checks.py",
    "plans/test_every_status.py",
    "plans/test_the_hold.py",
    "shell/test_properties.py",
    "shell/test_real_powershell.py",
}

# A word in the command line of: Tidepool's server, Playwright, PostgreSQL and nginx.
SLOW_PROGRAMS = {"serve", "run-driver", "initdb", "nginx"}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        uses_a_server = getattr(item.module, "Server", None) is Server
        if uses_a_server or SLOW_FIXTURES.intersection(item.fixturenames) or "/".join(item.path.parts[-2:]) in SWEEPS:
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
