"""A provider on loopback that says what a test tells it to, including what no real one would."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey, KeySet


class ScriptedProvider(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer, self.answers = f"http://127.0.0.1:{self.server_port}", {}
        self.key, self.other_key = (ECKey.generate_key("P-256", {"kid": "one"}) for _ in range(2))
        self.answers["/keys"] = KeySet([self.key]).as_dict(private=False)
        self.answers["/.well-known/openid-configuration"] = self.metadata = {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "userinfo_endpoint": f"{self.issuer}/userinfo",
            "jwks_uri": f"{self.issuer}/keys",
            "id_token_signing_alg_values_supported": ["ES256", "none"],
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def vouch(self, url, subject="s1", key=None, **claims):
        """Answer the request at `url`. Returns where the browser would come back to."""
        asked, now = dict(parse_qsl(urlsplit(url).query)), int(time.time())
        usual = {"iss": self.issuer, "sub": subject, "aud": "tidepool", "iat": now, "exp": now + 60}
        said = {**usual, "nonce": asked["nonce"], "preferred_username": "nia", **claims}
        said = {name: value for name, value in said.items() if value is not None}
        id_token = jwt.encode({"alg": "ES256", "kid": "one"}, said, key or self.key)
        self.answers["/token"] = {"access_token": "a", "token_type": "Bearer", "id_token": id_token}
        self.answers["/userinfo"] = {"sub": subject}
        return f"/sso/callback/?code=c&state={asked['state']}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """An answer that is a number is a status."""
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answers.get(self.path, 404)
        self.send_response(answer if isinstance(answer, int) else 200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
