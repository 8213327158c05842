"""A server behind the nginx configuration of docs/deployment.md, with only its addresses and certificate changed."""

import re
import shutil
import ssl
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from tests.support.needs import need
from tests.support.server import Server, eventually, free_port
from tests.support.visitors import Visitor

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


@contextmanager
def behind_nginx(folder, **env):
    nginx = need(shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"), "nginx")
    tls_port, plain_port = free_port(), free_port()
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [need(shutil.which("openssl"), "openssl"), *certificate.split(), "-out", "fullchain.pem"]
    subprocess.run([*command, "-keyout", "privkey.pem"], cwd=folder, check=True, capture_output=True)
    url, tls = f"https://127.0.0.1:{tls_port}", ssl.create_default_context(cafile=folder / "fullchain.pem")

    with Server(folder, workers=1, TIDEPOOL_URL=url, **env) as server:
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
