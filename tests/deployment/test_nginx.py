"""The nginx configuration of docs/deployment.md, with only its addresses and certificate changed."""

import re
import shutil
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import orjson
import pytest

from tests.support.callers import PLAN
from tests.support.needs import need
from tests.support.server import Server, eventually, free_port
from tests.support.visitors import Visitor
from tidepool.protocol import limits

DOCS = Path(__file__).parents[2] / "docs/deployment.md"
MAIN = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    {site}
}}
"""


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    nginx = need(shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"), "nginx")
    folder, tls_port, plain_port = tmp_path_factory.mktemp("nginx"), free_port(), free_port()
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [need(shutil.which("openssl"), "openssl"), *certificate.split(), "-out", "fullchain.pem"]
    subprocess.run([*command, "-keyout", "privkey.pem"], cwd=folder, check=True, capture_output=True)
    url, tls = f"https://127.0.0.1:{tls_port}", ssl.create_default_context(cafile=folder / "fullchain.pem")

    with Server(folder, workers=1, TIDEPOOL_URL=url) as server:
        [site] = re.findall(r"```nginx\n(.*?)```", DOCS.read_text(), re.S)
        for documented, here in {
            "/etc/letsencrypt/live/tidepool.example.com": str(folder),
            "127.0.0.1:8000": f"127.0.0.1:{server.port}",
            "listen 443": f"listen 127.0.0.1:{tls_port}",
            "listen 80": f"listen 127.0.0.1:{plain_port}",
        }.items():
            assert documented in site
            site = site.replace(documented, here)
        (folder / "nginx.conf").write_text(MAIN.format(site=site))

        def visitor(address="127.0.0.1", **headers):
            return Visitor(url, address, {name.replace("_", "-"): value for name, value in headers.items()}, tls)

        def is_up():
            assert process.poll() is None
            with suppress(ConnectionError):
                return visitor().get("/healthz").status == 200

        with subprocess.Popen([nginx, "-p", folder, "-e", "stderr", "-c", "nginx.conf"]) as process:
            try:
                eventually(is_up)
                yield SimpleNamespace(server=server, url=url, visitor=visitor, plain=f"http://127.0.0.1:{plain_port}")
            finally:
                process.terminate()


def call(proxy, agent, path, body):
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {agent.token}"}
    response = proxy.visitor().open("POST", path, orjson.dumps(body), headers)
    return response.status, orjson.loads(response.read())


def test_a_plan_is_approved_live_through_it(proxy, project):
    agent = proxy.server.agent(project, project=project)
    proxy.server.person(project, project=project)
    browser = proxy.visitor()
    assert browser.sign_in(project) == 302
    assert browser.cookies["tidepool_session"]["secure"]
    assert browser.get("/").headers["Strict-Transport-Security"]
    assert browser.get("/static/admin.css").status == 200
    changes = browser.changes()

    call(proxy, agent, "/api/v1/tools/plan_enter", {"goal": "Through the proxy"})
    plan = call(proxy, agent, "/api/v1/tools/plan_exit", {"plan": PLAN})[1]["plan"]
    assert plan["url"] == f"{proxy.url}/plans/{plan['id']}/"
    waits = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    waits["params"] = {"name": "plan_status", "arguments": {"wait": 50}}
    with ThreadPoolExecutor() as threads:
        wait = threads.submit(call, proxy, agent, "/mcp", waits)
        time.sleep(0.3)
        assert browser.post(f"/plans/{plan['id']}/decision/", decision="approve", revision=1).status in (302, 303)
        assert '"mode":"executing"' in wait.result(20)[1]["result"]["content"][0]["text"]
    assert "plan.approved" in changes


def test_plain_http_is_sent_to_https(proxy):
    assert Visitor(proxy.plain).get("/plans/x/").headers["Location"] == "https://tidepool.example.com/plans/x/"


def test_the_size_limit_is_tidepools_own(proxy, project):
    agent = proxy.server.agent(project, project=project)
    todos = [{"content": "x" * (limits.BODY_BYTES - 100), "status": "pending"}]
    assert call(proxy, agent, "/api/v1/tools/todo_write", {"todos": todos})[0] == 200
    status, answer = call(proxy, agent, "/api/v1/tools/todo_write", {"todos": todos, "more": "x" * 200})
    assert (status, answer["error"]["code"]) == (413, "too_large")


def test_the_throttle_sees_each_real_address_and_no_claimed_one(proxy, project):
    proxy.server.person(project, project=project)
    for number in range(5):
        proxy.visitor(X_Forwarded_For=f"192.0.2.{number}").sign_in(project, "wrong")
    assert proxy.visitor(X_Forwarded_For="192.0.2.9").sign_in(project) == 429
    assert proxy.visitor("127.0.0.2").sign_in(project) == 302
