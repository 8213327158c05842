"""Answers as servers and proxies frame them."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tidepool.protocol.wire import Connection

SIZED = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n"


def answered_with(*answers):
    """What a connection makes of these answers, all on one socket."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as background:

        def serve():
            with listener.accept()[0] as caller:
                for answer in answers:
                    caller.recv(4096)
                    caller.sendall(answer)

        background.submit(serve)
        connection = Connection(f"http://127.0.0.1:{listener.getsockname()[1]}", 10, largest_answer=100)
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
