"""Which tests `make test-quick` leaves out, and a guard that keeps the rest quick.

A test is marked `slow` when it uses one of the fixtures below, or when its file imports `Server`, is a sweep
or is about running a team's server.
Any other test can carry the mark by hand.
"""

import subprocess
from pathlib import Path
from unittest import mock

import pytest

from tests.support.server import Server

SLOW_FIXTURES = {"server", "cluster", "new_context", "stage"}

# Each of these tries many addresses, statuses or sequences, and takes seconds.
SWEEPS = {
    "accounts/test_every_url.py",
    "api/test_endpoints.py",
    "delivery/test_changes.py",
    "delivery/test_final_checks.py",
    "delivery/test_report.py",
    "gate/test_controls.py",
    "plans/test_every_status.py",
    "plans/test_results.py",
    "plans/test_search.py",
    "plans/test_the_hold.py",
    "shell/test_properties.py",
    "shell/test_real_powershell.py",
    "web/test_history.py",
    "web/test_plans.py",
}

# Most of their tests build a whole record or a whole team first.
TEAM_FOLDERS = {"admin", "audit", "protection", "sso", "striking"}

# A word in the command line of: Tidepool's server, Playwright, PostgreSQL and nginx.
SLOW_PROGRAMS = {"serve", "run-driver", "initdb", "nginx"}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        uses_a_server = getattr(item.module, "Server", None) is Server
        is_long = "/".join(item.path.parts[-2:]) in SWEEPS or item.path.parent.name in TEAM_FOLDERS
        if uses_a_server or is_long or SLOW_FIXTURES.intersection(item.fixturenames):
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
