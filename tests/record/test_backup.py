import sqlite3
from contextlib import closing

import pytest

from tests.faults.load import busy, listed
from tests.support.callers import Caller
from tests.support.server import Server, eventually
from tests.support.visitors import signed_in


def test_a_backup_taken_under_load_restores_whole(tmp_path):
    restored = Server(tmp_path / "restored", workers=1, DATABASE_URL="")
    restored.data.mkdir()
    backup = restored.data / "tidepool.sqlite3"
    with Server(tmp_path / "first", DATABASE_URL="") as server, busy(server, 4, pause=0.01) as agents:
        admin = server.person("root", admin=True)
        eventually(lambda: all(agent.finished for agent in agents), 60)
        assert server.run("backup", backup).returncode == 0
        acknowledged = [key for agent in agents for key in agent.finished]
        assert server.run("backup", backup).returncode == 0  # over the earlier one
        assert server.run("audit", "verify").returncode == 0

    assert ([*restored.data.iterdir()], backup.stat().st_mode & 0o777) == ([backup], 0o600)
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert copy.execute("PRAGMA foreign_key_check").fetchall() == []
    with restored:
        assert (restored.data / "secret-key").read_text() != (server.data / "secret-key").read_text()
        completed = listed(Caller(admin.token, url=restored.url), "plans?status=completed&q=bucket")
        assert set(acknowledged) <= {plan["id"] for plan in completed}
        assert signed_in(restored, "ana").get(f"/plans/{acknowledged[0]}/").status == 200
        Caller(agents[0].caller.token, url=restored.url).call("todo_write", todos=[]).ok()
        assert restored.run("audit", "verify").returncode == 0


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("data/tidepool.sqlite3", "in use"),
        ("data/tidepool.sqlite3-wal", "in use"),
        ("data/secret-key", "not an earlier backup"),
        ("missing/copy.sqlite3", "no folder"),
    ],
)
def test_a_backup_destroys_nothing(target, cause, tmp_path):
    refused = Server(tmp_path, DATABASE_URL="").run("backup", tmp_path / target)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert cause in refused.stderr
