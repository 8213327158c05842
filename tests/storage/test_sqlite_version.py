import sys

from tests.support.server import Server

ON_AN_OLD_SQLITE = """
import runpy, sqlite3
sqlite3.sqlite_version, sqlite3.sqlite_version_info = "3.33.0", (3, 33, 0)
runpy.run_module("tidepool", run_name="__main__")
"""


def test_an_old_sqlite_is_refused_before_a_database_is_made(tmp_path):
    server = Server(tmp_path, program=[sys.executable, "-c", ON_AN_OLD_SQLITE], DATABASE_URL="")
    refused = server.run("user", "list")
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert "needs SQLite 3.34 or later, and this Python has 3.33.0" in refused.stderr
    assert not (server.data / "tidepool.sqlite3").exists()
