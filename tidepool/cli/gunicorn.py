"""Starting gunicorn."""

import gc
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import connections
from gunicorn.app.base import BaseApplication
from uvicorn_worker import UvicornWorker

_STOP_SECONDS = 5
_OPEN_FILES = 16_384
# A gate call gives up the GIL a dozen times. While a page renders, each wait for it would take 5 ms.
_SWITCH_SECONDS = 0.0002


class Worker(UvicornWorker):  # type: ignore[misc]
    CONFIG_KWARGS = {
        **UvicornWorker.CONFIG_KWARGS,
        "lifespan": "on",
        "ws": "none",
        "access_log": False,
        "server_header": False,
        "timeout_graceful_shutdown": _STOP_SECONDS,
    }

    def init_signals(self) -> None:
        """Uvicorn raises Ctrl-C again once it has stopped, and gunicorn would warn of that as a death."""
        super().init_signals()
        signal.signal(signal.SIGINT, signal.SIG_IGN)


class Server(BaseApplication):  # type: ignore[misc]
    """Django must be set up first. `on_ready` is called once the address is bound."""

    def __init__(self, bind: str, workers: int, on_ready: Callable[[], None], trusted_proxies: str) -> None:
        _allow_many_connections()
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._master_alive, self._held_by_master = os.pipe()
        self._options = {
            "bind": bind,
            "workers": workers,
            "forwarded_allow_ips": trusted_proxies,
            "worker_class": "tidepool.cli.gunicorn.Worker",
            "preload_app": True,
            "keepalive": 75,
            "graceful_timeout": _STOP_SECONDS + 2,
            "loglevel": "warning",
            "control_socket_disable": True,
            "when_ready": lambda arbiter: on_ready(),
            "pre_fork": lambda arbiter, worker: connections.close_all(),
            "post_fork": self._follow_master,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from tidepool.asgi import application

        gc.freeze()  # or the collector would copy the shared pages into each worker, and scan them for ever
        return application

    def _follow_master(self, arbiter: Any, worker: Any) -> None:
        """A worker that outlived a killed master would keep the port from the next server."""
        os.close(self._held_by_master)

        def stop_with_master() -> None:
            os.read(self._master_alive, 1)
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=stop_with_master, name="master", daemon=True).start()


def _allow_many_connections() -> None:
    """Each stream and wait is an open file, and a shell's usual limit is 1,024, or 256 on macOS."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES), hard))
