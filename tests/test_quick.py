"""The rule of `make test-quick`, tried on a small suite of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

SUITE = """
import subprocess, pytest

@pytest.fixture
def server(): pass

@pytest.fixture
def live(server): pass

@pytest.fixture(scope="module")
def hidden():
    subprocess.run(["true", "serve"])

def test_plain(): subprocess.run(["true"])
def test_through_a_fixture(live): pass
def test_unmarked(hidden): pass

@pytest.mark.slow
def test_marked(): pass
"""


def test_slow_tests_are_left_out_and_an_unmarked_one_fails(tmp_path):
    (tmp_path / "test_some.py").write_text(SUITE)
    (tmp_path / "test_own_server.py").write_text("from tests.support.server import Server\ndef test_own(): pass\n")
    env = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.quick", "-m", "not slow", "-rA"]
    printed = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
    outcomes = re.findall(r"^(PASSED|FAILED|ERROR) \S+::(\w+)", printed, re.MULTILINE)
    assert outcomes == [("PASSED", "test_plain"), ("ERROR", "test_unmarked")]
    assert "Mark it @pytest.mark.slow" in printed
