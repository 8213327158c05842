"""What can stand at a server's address when Tidepool does not."""

import contextlib
import socket
import threading


def http(status, body, content_type="application/json"):
    head = f"HTTP/1.1 {status} X\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


HANG = None
HTML = http(200, b"<html>Sign in to the guest network</html>", "text/html")
ERROR = http(500, b"Internal Server Error", "text/plain")


@contextlib.contextmanager
def impostor(port, answer):
    """Gives every request the same bytes, or with HANG, none. Yields the requests that it gets."""
    requests = []
    with socket.create_server(("127.0.0.1", port)) as listener:

        def serve():
            with contextlib.suppress(OSError):
                while True:
                    with listener.accept()[0] as connection:
                        requests.append(connection.recv(1 << 20))
                        connection.sendall(answer)

        if answer is not HANG:
            threading.Thread(target=serve, daemon=True).start()
        try:
            yield requests
        finally:
            listener.shutdown(socket.SHUT_RDWR)
