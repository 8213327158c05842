"""A client-side command that runs while the test acts on the server."""

import contextlib
import signal
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from tests.support.server import TIDEPOOL, eventually


class Running:
    def __init__(self, process, log):
        self.process, self._log = process, log

    @property
    def output(self):
        """stdout and stderr so far."""
        return self._log.read_text()

    def prints(self, text, times=1):
        def printed():
            ended = self.process.poll() is not None
            assert not ended or self.output.count(text) >= times, self.output
            return self.output.count(text) >= times

        eventually(printed, 60)

    def ends(self):
        return self.process.wait(60)


@contextlib.contextmanager
def running(server, *arguments, **env):
    with tempfile.NamedTemporaryFile() as log:
        command = [*TIDEPOOL, *map(str, arguments)]
        # A test run that a shell put in the background ignores Ctrl-C, and its children would too.
        hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        env = {**server.env, **env}
        with subprocess.Popen(command, env=env, stdout=log, stderr=log, preexec_fn=hear_ctrl_c) as process:
            try:
                yield Running(process, Path(log.name))
            finally:
                process.kill()
