"""A TLS proxy in front of a server, with an authority that is trusted as the system's own are."""

import select
import socket
import socketserver
import ssl
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CERTIFICATE = "req -x509 -newkey rsa:2048 -nodes -subj /CN=benchmark -addext subjectAltName=IP:127.0.0.1"


@contextmanager
def in_front_of(port: int, folder: Path) -> Iterator[dict[str, str]]:
    """Gives the variables with which a client goes through it."""
    subprocess.run(
        ["openssl", *_CERTIFICATE.split(), "-out", "own.pem", "-keyout", "key"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    subprocess.run(["openssl", "rehash", folder], check=True)
    system, everyone = Path(ssl.get_default_verify_paths().cafile), folder / "all.crt"
    everyone.write_bytes(system.read_bytes() + (folder / "own.pem").read_bytes())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "own.pem", folder / "key")

    class Passing(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with (
                suppress(OSError),
                tls.wrap_socket(self.request, server_side=True) as caller,
                socket.create_connection(("127.0.0.1", port)) as server,
            ):
                while data := (ready := select.select([caller, server], [], [])[0][0]).recv(1 << 16):
                    (server if ready is caller else caller).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Passing) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            url = f"https://127.0.0.1:{proxy.server_address[1]}"
            yield {"TIDEPOOL_URL": url, "SSL_CERT_DIR": str(folder), "SSL_CERT_FILE": str(everyone)}
        finally:
            proxy.shutdown()
