"""Runs `oidc-provider`, from the npm prefix in TIDEPOOL_PROVIDER_DIR."""

import json
import os
import shutil
import socket
import subprocess
from importlib.util import find_spec
from pathlib import Path

from tests.support.needs import need
from tests.support.server import eventually, free_port

_SECRET = "a secret with: +odd/%signs"


class Provider:
    def __init__(self, folder):
        prefix = os.environ.get("TIDEPOOL_PROVIDER_DIR", "")
        need(prefix and Path(prefix, "node_modules/oidc-provider").is_dir(), "oidc-provider, in TIDEPOOL_PROVIDER_DIR")
        need(find_spec("authlib"), "the extra [sso]")
        self.port, self.file = free_port(), Path(folder, "provider.json")
        self.command = [need(shutil.which("node"), "node"), Path(__file__).with_suffix(".mjs"), prefix, self.file]
        self.host = f"localhost:{self.port}"  # to a browser, another site than the server's 127.0.0.1
        self.variables = {
            "TIDEPOOL_OIDC_ISSUER": f"http://{self.host}",
            "TIDEPOOL_OIDC_CLIENT_ID": "tidepool",
            "TIDEPOOL_OIDC_CLIENT_SECRET": _SECRET,
        }

    def start(self, server_url):
        client = {"client_id": "tidepool", "client_secret": _SECRET, "redirect_uris": [f"{server_url}/sso/callback/"]}
        self.file.write_text(json.dumps({"port": self.port, "client": client, "accounts": {}}))
        self.process = subprocess.Popen(self.command)
        eventually(self._is_up, 60)

    def _is_up(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()

    def account(self, subject, **claims):
        stored = json.loads(self.file.read_text())
        stored["accounts"][subject] = {"preferred_username": subject, **claims}
        self.file.write_text(json.dumps(stored))
