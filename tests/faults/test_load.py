import socket
import time

from tests.faults.load import SOAK, Stream, busy, footprint, statuses
from tests.support.server import Server, eventually

AGENTS, STREAMS, SECONDS, PAUSE = (200, 20, 600, 1.5) if SOAK else (24, 5, 6, 0.1)


def test_many_agents_and_browsers(tmp_path):
    with Server(tmp_path) as server, busy(server, AGENTS, PAUSE) as agents:
        cookie = server.sign_in("ana")
        streams = [Stream(server, cookie) for _ in range(STREAMS)]
        for stream in streams:
            stream.start()
        time.sleep(SECONDS / 3)
        warm = footprint(server)
        time.sleep(SECONDS * 2 / 3)
        megabytes, files, threads = footprint(server)
        print(f"warm {warm}, at the end {megabytes, files, threads}, answers {statuses(agents)}")
        assert set(statuses(agents)) == {200}
        assert all(stream.is_alive() and stream.heard > AGENTS for stream in streams)
        assert megabytes < warm[0] + 40
        assert files < warm[1] + AGENTS + 30
        assert threads < 40
        assert "locked" not in server.log.read_text()


def test_clients_that_vanish_or_never_read_cost_nothing_afterwards(tmp_path):
    server = Server(tmp_path, prefix=["sh", "-c", 'ulimit -S -n 80 && exec "$@"', "sh"])
    with server, busy(server, 4, 0.01) as agents:
        waiter = server.agent("waiter")
        waiter.submit()
        body = '{"wait": 50}'
        requests = [
            f"GET /live/ HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: {server.sign_in('ana')}\r\n\r\n",
            "POST /api/v1/tools/plan_status HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {waiter.token}\r\nContent-Length: {len(body)}\r\n\r\n{body}",
            "POST /login/ HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 100\r\n\r\nhalf a body",
        ]
        _, files_before, _ = footprint(server)
        clients = []
        for request in requests * 60:
            client = socket.socket()
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect(("127.0.0.1", server.port))
            client.sendall(request.encode())
            clients.append(client)
        done = sum(len(agent.finished) for agent in agents)
        eventually(lambda: sum(len(agent.finished) for agent in agents) > done + 12, 60)
        assert footprint(server)[2] < 40
        for client in clients:
            client.close()
        eventually(lambda: footprint(server)[1] < files_before + 60)
        assert set(statuses(agents)) == {200}
