"""A SQLite database that is full, or locked by another program."""

import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from tests.faults.load import busy, statuses
from tests.support.needs import need
from tests.support.server import Server, eventually


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], capture_output=True)
    need(mounted.returncode == 0, "the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk(tmp_path, small_disk):
    server = Server(tmp_path, DATABASE_URL="", TIDEPOOL_DATA=str(small_disk / "data"))
    with server, busy(server, 4, 0.005) as agents:
        held = server.agent("held")
        held.submit()
        filler = small_disk / "filler"
        with suppress(OSError):
            filler.write_bytes(bytes(32 * 2**20))
        large = [{"content": "x" * 2_000_000, "status": "pending"}]
        refused = eventually(lambda: (answer := held.call("todo_write", todos=large)).status != 200 and answer)
        assert (refused.status, refused.code) == (503, "unavailable")
        eventually(lambda: statuses(agents)[503], 60)
        assert not held.gate("write_file", path="a.py")["allow"]
        filler.unlink()


def test_a_locked_database(tmp_path):
    with Server(tmp_path, DATABASE_URL="") as server, busy(server, 4, 0.005) as agents:
        held = server.agent("held")
        held.submit()
        held.gate("read_file", path="a.py")
        with closing(sqlite3.connect(server.data / "tidepool.sqlite3", timeout=60)) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            assert held.gate("read_file", path="a.py")["allow"]
            assert not held.gate("write_file", path="a.py")["allow"]
            eventually(lambda: statuses(agents)[503], 60)
