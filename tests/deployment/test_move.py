"""From SQLite to PostgreSQL, as docs/deployment.md tells it."""

import hashlib

import pytest

from tests.support import postgres
from tests.support.callers import PLAN, Caller
from tests.support.server import Server
from tests.support.visitors import signed_in

AWKWARD = 'tab\t, back\\slash \\N, "quotes", \r\n, ünï 🐚'


@pytest.fixture
def new(cluster, tmp_path):
    return Server(tmp_path / "new", workers=1, DATABASE_URL=postgres.new_database(cluster.url))


def test_everything_moves_with_the_chain_intact(new, tmp_path):
    backup, export = tmp_path / "before move?.sqlite3", tmp_path / "record.jsonl"
    with Server(tmp_path / "old", workers=1, DATABASE_URL="") as old:
        agent, reviewer = old.agent("builder"), old.person("ana")
        old.run("notify", "add", "json://127.0.0.1:9/")
        signed_in(old, "ana")
        plan_id = agent.submit({**PLAN, "summary": AWKWARD}, goal=AWKWARD)
        reviewer.decide(plan_id, "approve", note=AWKWARD).ok()
        modified = agent.call("plan_modify", step_id=2, reason="R", new_description=AWKWARD, new_files=[AWKWARD]).ok()
        todos = agent.call("todo_write", todos=[{"content": AWKWARD, "status": "pending"}])["todos"]
        shown = reviewer.get(f"plans/{plan_id}").ok()
        assert old.stop() == 0
        assert old.run("backup", backup).returncode == 0
        export.write_text(old.run("audit", "export").stdout)
        assert "DATABASE_URL" in old.run("move", backup).stderr
    digest = hashlib.sha256(backup.read_bytes()).digest()

    moved = new.run("move", backup)
    assert (moved.returncode, "intact" in moved.stdout) == (0, True), moved.stderr
    assert new.run("audit", "export").stdout == export.read_text()
    assert "already holds" in new.run("move", backup).stderr
    assert hashlib.sha256(backup.read_bytes()).digest() == digest

    with new:
        agent, reviewer = (Caller(caller.token, url=new.url) for caller in (agent, reviewer))
        assert reviewer.get(f"plans/{plan_id}").ok() == {**shown, "url": f"{new.url}/plans/{plan_id}/"}
        assert [plan["id"] for plan in reviewer.get("plans?q=bucket")["results"]] == [plan_id]
        assert agent.call("todo_read")["todos"] == todos
        signed_in(new, "ana")
        # Each of these takes a new id.
        reviewer.post(f"deviations/{modified['plan']['modifications'][0]['id']}/decision", {"decision": "approve"}).ok()
        agent.call("plan_complete", summary="Done.").ok()
        agent.submit(goal="Next")
        new.agent("second", project="other")
        new.person("bo")
    assert new.run("audit", "verify", "--against", export).returncode == 0
    assert "pg_dump" in new.run("backup", tmp_path / "no.sqlite3").stderr


@pytest.mark.parametrize(("content", "cause"), [(b"", "not from this version"), (b"text " * 999, "can't be read")])
def test_another_file_is_refused(content, cause, new, tmp_path):
    (tmp_path / "other").write_bytes(content)
    refused = new.run("move", tmp_path / "other")
    assert (refused.returncode, refused.stderr.count("\n"), cause in refused.stderr) == (1, 1, True), refused.stderr
