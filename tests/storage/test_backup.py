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
        ("other.sqlite3", "not an earlier backup"),
        ("missing/copy.sqlite3", "no folder"),
    ],
)
def test_a_backup_destroys_nothing(target, cause, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.sqlite3")) as another_programs:
        another_programs.execute("CREATE TABLE recipes (name)")
    refused = Server(tmp_path, DATABASE_URL="").run("backup", tmp_path / target)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert cause in refused.stderr


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The bytes of a backup that holds the agent `builder`."""
    server = Server(tmp_path_factory.mktemp("saved"), DATABASE_URL="")
    server.run("agent", "add", "builder")
    server.run("backup", server.folder / "copy")
    return (server.folder / "copy").read_bytes()


def holding(folder, files):
    server = Server(folder, DATABASE_URL="")
    server.data.mkdir()
    for name, content in files.items():
        (server.data / name).write_bytes(content)
    return server


def test_a_backup_restores_under_any_name_and_only_once(saved, tmp_path):
    server = holding(tmp_path, {"monday #1?.bak": saved, "notes.txt": b"From the old server"})
    added = server.run("agent", "add", "second")
    assert added.stderr == f"Restored the database from {server.data / 'monday #1?.bak'}.\n"
    agents = server.run("agent", "list")
    assert ([line.split()[0] for line in agents.stdout.splitlines()[1:]], agents.stderr) == (["builder", "second"], "")
    assert (server.data / "monday #1?.bak").read_bytes() == saved


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (lambda whole: {"a.db": whole, "b.db": whole}, "several backups: a.db, b.db"),
        (lambda whole: {"a.db": whole[: len(whole) // 2]}, "cut short"),
        (lambda whole: {"a.db": whole, "tidepool.sqlite3-wal": b"old"}, "left from another database"),
    ],
)
def test_a_doubtful_restore_starts_no_empty_server(files, cause, saved, tmp_path):
    server = holding(tmp_path, files(saved))
    refused = server.run("agent", "list")
    assert (refused.returncode, cause in refused.stderr) == (1, True)
    assert not (server.data / "tidepool.sqlite3").exists()


def test_a_mistyped_data_folder_does_not_replace_a_good_backup(saved, tmp_path):
    (tmp_path / "nightly").write_bytes(saved)
    refused = Server(tmp_path, DATABASE_URL="").run("backup", tmp_path / "nightly")
    assert (refused.returncode, "TIDEPOOL_DATA" in refused.stderr) == (1, True)
    assert (tmp_path / "nightly").read_bytes() == saved
