"""A real client runs only where loopback is the whole network, so each test here runs again in such a place."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clients.stage import Stage
from tests.support.needs import need

INSIDE = "TIDEPOOL_TEST_ISOLATED"
UNSHARE = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
LOOPBACK_UP = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"]


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if INSIDE in os.environ or "stage" not in pyfuncitem.funcargs:
        return None
    folder = os.environ.get("TIDEPOOL_CLIENTS_DIR")
    need(folder and shutil.which("node"), "node, and the coding agents from npm in TIDEPOOL_CLIENTS_DIR")
    isolated = [*UNSHARE, *LOOPBACK_UP]
    can_isolate = shutil.which("unshare") and not subprocess.run([*isolated, "true"], capture_output=True).returncode
    need(can_isolate, "a network namespace (unshare and ip)")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("DATABASE_URL", "PYTEST_"))}
    again = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", pyfuncitem.nodeid]
    ran = subprocess.run(
        [*isolated, *again, f"--basetemp={pyfuncitem.funcargs['tmp_path'] / 'in'}"],
        cwd=pyfuncitem.config.rootpath,
        env={**env, INSIDE: "1", "TIDEPOOL_CLIENTS_DIR": str(Path(folder).resolve())},
        capture_output=True,
        text=True,
    )
    if ran.returncode or "1 passed" not in ran.stdout:
        pytest.fail(ran.stdout + ran.stderr, pytrace=False)
    return True


@pytest.fixture
def stage(client, tmp_path):
    if INSIDE not in os.environ:
        yield None
        return
    with Stage(client, tmp_path) as ready:
        yield ready
