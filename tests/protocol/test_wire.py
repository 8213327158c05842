"""Answers as servers and proxies frame them."""

import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.needs import need
from tidepool.protocol import wire
from tidepool.protocol.wire import Connection

SIZED = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n"


def answered_with(*answers, tls=None, handshakes=1):
    """What a connection makes of these answers, all on one socket."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as background:

        def serve():
            plain = listener.accept()[0]
            with tls.wrap_socket(plain, server_side=True) if tls else plain as caller:
                for answer in answers:
                    caller.recv(4096)
                    caller.sendall(answer)

        listener.settimeout(10)
        for _ in range(handshakes):
            background.submit(serve)
        url = f"{'https' if tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
        connection = Connection(url, 10, largest_answer=100)
        try:
            return [connection.exchange("GET", "/", {}, b"", 10) for _ in answers]
        finally:
            connection.close()


def test_one_connection_carries_answers_of_every_framing():
    until_closed = b"HTTP/1.0 200 OK\r\n\r\nhello"
    assert (
        answered_with(SIZED, CHUNKED, b"HTTP/1.1 103 Early Hints\r\n\r\n" + SIZED, until_closed)
        == [(200, b"hello")] * 4
    )


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """Gives a server's TLS settings for an address, and leaves its certificate in `cert.pem`."""
    monkeypatch.setattr(wire, "_contexts", {})

    def certify(address):
        request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:{address}"
        openssl(tmp_path, *request.split(), "-out", "cert.pem", "-keyout", "key")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key")
        return tls

    return certify


def openssl(folder, *arguments):
    subprocess.run([need(shutil.which("openssl"), "openssl"), *arguments], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("address", "is_trusted", "fault"),
    [("127.0.0.1", True, ""), ("127.0.0.1", False, "self.signed"), ("127.0.0.2", True, "mismatch")],
)
def test_tls_needs_a_trusted_certificate_for_that_host(certified, tmp_path, monkeypatch, address, is_trusted, fault):
    tls = certified(address)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / ("cert.pem" if is_trusted else "missing.pem")))
    if fault:
        with pytest.raises(ssl.SSLCertVerificationError, match=fault):
            answered_with(SIZED, tls=tls)
    else:
        assert answered_with(SIZED, CHUNKED, tls=tls) == [(200, b"hello")] * 2


class TestAFolderOfAuthorities:
    """As on Debian, where the file of them all is in that folder."""

    @pytest.fixture(autouse=True)
    def _trusted(self, tmp_path, monkeypatch):
        monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))

    def test_spares_reading_the_file(self, certified, tmp_path):
        tls = certified("127.0.0.1")
        openssl(tmp_path, "rehash", ".")
        assert answered_with(SIZED, tls=tls) == [(200, b"hello")]
        assert list(wire._contexts) == [str(tmp_path)]

    def test_leaves_an_authority_trusted_that_only_the_file_has(self, certified):
        assert answered_with(SIZED, tls=certified("127.0.0.1"), handshakes=2) == [(200, b"hello")]

    def test_does_not_vouch_for_another_host(self, certified, tmp_path):
        tls = certified("127.0.0.2")
        openssl(tmp_path, "rehash", ".")
        with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
            answered_with(SIZED, tls=tls, handshakes=2)


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (SIZED[:-1], "cut short"),
        (CHUNKED.partition(b"llo")[0], "cut short"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 101\r\n\r\n", "too large"),
        (b"SSH-2.0-OpenSSH\r\n", "not HTTP"),
    ],
)
def test_a_broken_answer_is_not_passed_on(answer, fault):
    with pytest.raises(ValueError, match=fault):
        answered_with(answer)


@pytest.mark.parametrize(("path", "header"), [("/a b", "x"), ("/a\r\nX: 1", "x"), ("/", "x\r\nX: 1")])
def test_text_stays_out_of_the_requests_framing(path, header):
    with pytest.raises(ValueError, match="can't carry"):
        Connection("http://127.0.0.1:9", 1, 1).exchange("GET", path, {"Name": header}, b"", 1)
