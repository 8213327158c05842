"""A server behind a real PgBouncer in session mode."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.support import postgres
from tests.support.needs import need
from tests.support.receivers import Receiver
from tests.support.server import Server, eventually, free_port
from tests.support.visitors import signed_in
from tidepool.protocol import limits

SETTINGS = """
[databases]
* = host=127.0.0.1 port={database_port}

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = session
default_pool_size = 50
"""
SHOW_LOCK_TIMEOUT = """
import django
django.setup()
from workplans.support.database import rows
print(rows("SHOW lock_timeout")[0][0])
"""


@pytest.fixture
def pooled_url(cluster):
    program = need(shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin"), "PgBouncer")
    direct, port = urlsplit(postgres.new_database(cluster.url)), free_port()
    (cluster.folder / "pgbouncer.ini").write_text(SETTINGS.format(database_port=cluster.port, port=port))
    (cluster.folder / "users.txt").write_text(f'"{direct.username}" "{direct.password}"\n')

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with subprocess.Popen([program, "--quiet", "pgbouncer.ini"], cwd=cluster.folder, user=owner) as pooler:
        try:
            eventually(listens)
            yield direct.geturl().replace(f":{cluster.port}/", f":{port}/")
        finally:
            pooler.kill()


def lock_timeout(server):
    return subprocess.check_output([sys.executable, "-c", SHOW_LOCK_TIMEOUT], env=server.env, text=True).strip()


def test_waits_live_updates_alerts_and_the_record_work(pooled_url, tmp_path):
    server = Server(tmp_path, workers=1, DATABASE_URL=pooled_url)
    with server, Receiver() as receiver, ThreadPoolExecutor() as threads:
        agent, reviewer = server.agent("builder"), server.person("ana")
        server.run("notify", "add", receiver.url)
        changes = signed_in(server, "ana").changes()
        plan_id = agent.submit()
        wait = threads.submit(agent.call, "plan_status", wait=50)
        eventually(lambda: receiver.accepted)
        reviewer.decide(plan_id, "approve").ok()
        assert wait.result(20)["mode"] == "executing"
        assert "plan.approved" in changes
        assert server.run("audit", "verify").returncode == 0
        assert lock_timeout(server) == f"{limits.DATABASE_WAIT_SECONDS}s"


def test_a_lock_timeout_in_the_address_is_kept(cluster, tmp_path):
    assert lock_timeout(Server(tmp_path, DATABASE_URL=f"{cluster.url}?options=-c%20lock_timeout%3D7s")) == "7s"
