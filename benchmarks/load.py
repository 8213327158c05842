"""Many connections driven by one thread, so that the load takes little of the machine."""

import itertools
import multiprocessing
import selectors
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection

from benchmarks import inputs
from benchmarks.timing import require
from benchmarks.wire import Http

Caller = tuple[Http, Sequence[bytes]]

SERIAL = "#########"
_serials = itertools.count(10 ** (len(SERIAL) - 1))


def todo_write(http: Http) -> bytes:
    """Each time that it is sent `fresh`, it changes one todo of ten."""
    first, *others = inputs.todos(10)
    return http.request("/api/v1/tools/todo_write", {"todos": [{**first, "content": f"Try {SERIAL}"}, *others]})


def fresh(request: bytes) -> bytes:
    """With a new number for SERIAL, so that no write is a repeat and no command is in a cache."""
    return request.replace(SERIAL.encode(), b"%d" % next(_serials))


def flat_out(callers: Sequence[Caller], seconds: float, stop: Connection | None = None) -> list[float]:
    """Each caller sends its next request as soon as it has an answer. Returns every latency, in milliseconds."""
    times: list[float] = []
    sent_at: dict[Http, float] = {}
    requests = {http: itertools.cycle(turns) for http, turns in callers}
    deadline = time.monotonic() + seconds

    def send(http: Http) -> None:
        sent_at[http] = time.perf_counter()
        http.socket.sendall(fresh(next(requests[http])))

    with selectors.DefaultSelector() as selector:
        for http in requests:
            selector.register(http.socket, selectors.EVENT_READ, http)
            send(http)
        while sent_at:
            ready = selector.select(60)
            require(ready, "The server stopped answering.")
            going_on = time.monotonic() < deadline and not (stop and stop.poll())
            for key, _ in ready:
                if answer := key.data.read_some():
                    require(answer.status == 200, answer)
                    times.append((time.perf_counter() - sent_at.pop(key.data)) * 1000)
                    if going_on:
                        send(key.data)
    return times


@contextmanager
def in_background(callers: Sequence[Caller]) -> Iterator[list[float]]:
    """`flat_out` in another process, which shares no interpreter lock with the timing. The list fills at the end."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=lambda: theirs.send(flat_out(callers, 600, theirs)), daemon=True
    )
    process.start()
    theirs.close()
    times: list[float] = []
    try:
        yield times
        ours.send("stop")
        times += ours.recv()
    finally:
        process.kill()
        process.join()
        ours.close()
