"""A server, a reviewer, and a git checkout that only `tidepool connect` has set up for one real client."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

from tests.clients.drivers import DRIVERS
from tests.clients.mock_model import MockModel
from tests.support.checkouts import new_checkout
from tests.support.server import TIDEPOOL, Server, eventually

PROMPT = "Carry out the steps."


class Stage:
    def __init__(self, client, folder):
        self.client = client
        self.project, self.home = new_checkout(folder / "my project"), folder / "ana's home"
        self.driver = DRIVERS[client](self.project, self.home)
        self.server = Server(folder / "server", workers=1)
        programs = folder / "bin"
        for new in (self.home, programs, folder / "tmp"):
            new.mkdir()
        (programs / "node").symlink_to(shutil.which("node"))
        (programs / client).symlink_to(Path(os.environ["TIDEPOOL_CLIENTS_DIR"], "node_modules/.bin", client))
        self.env = {
            "PATH": f"{programs}:/usr/bin:/bin",
            "HOME": str(self.home),
            "PWD": str(self.project),
            "TMPDIR": str(folder / "tmp"),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
        }

    def __enter__(self):
        self.server.start()
        try:
            self.agent, self.reviewer = self.server.agent("builder"), self.server.person("ana")
            connected = self.tidepool("connect", self.client, "--url", self.server.url, TIDEPOOL_TOKEN=self.agent.token)
            assert connected.returncode == 0, connected.stderr
            self.driver.trust(self)
        except BaseException:
            self.server.kill()
            raise
        return self

    def __exit__(self, *exception):
        self.server.kill()

    def tidepool(self, *arguments, **env):
        return self.execute([*TIDEPOOL, *arguments], **env)

    def execute(self, command, **env):
        return subprocess.run(command, cwd=self.project, env=self.env | env, capture_output=True, text=True)

    def move_to(self, folder):
        """Start the client there from now on, trusted as its user would trust it."""
        self.project = self.driver.project = folder
        self.env["PWD"] = str(folder)
        if self.client == "gemini":  # the others' trust covers the repository, or isn't asked for headless
            self.driver.trust(self)

    def play(self, script, subagent=None, arguments=()):
        """Run the client headless until it exits."""
        with self.running(script, subagent, lambda usual: [*usual, *arguments]) as process:
            process.communicate(PROMPT, timeout=150)

    @contextlib.contextmanager
    def running(self, script, subagent=None, arguments=list, talking=False, **env):
        """The client's process. `arguments` turns the usual ones into those to use."""
        with MockModel(script, subagent) as self.model, tempfile.TemporaryFile("w+", errors="replace") as log:
            usual, settings = self.driver.launch(self.model.url)
            with subprocess.Popen(
                [self.client, *arguments(usual)],
                cwd=self.project,
                env=self.env | settings | env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if talking else log,
                stderr=log,
                text=True,
                start_new_session=True,
            ) as process:
                try:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        yield process
                finally:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)  # the client's own process group
            log.seek(0)
            self.model.check(log.read()[-3000:])

    def plan(self):
        """The newest plan, as a person sees it."""
        listed = self.reviewer.get("plans").ok()["results"]
        return self.reviewer.get(f"plans/{listed[0]['id']}").ok() if listed else {"status": None}

    def decide_soon(self, decision, note, comment=None):
        """A reviewer who finds something waiting, reads for a moment, and decides."""

        def waiting():
            plan = self.plan()
            pending = [change for change in plan.get("modifications", []) if change["status"] == "pending"]
            return (plan, pending) if pending or plan["status"] == "awaiting_approval" else None

        def review():
            plan, pending = eventually(waiting, 90)
            threading.Event().wait(0.5)
            if comment:
                self.reviewer.post(f"plans/{plan['id']}/comments", {"text": comment, "step_id": 1})
            if pending:
                self.reviewer.post(f"deviations/{pending[0]['id']}/decision", {"decision": decision, "note": note})
            else:
                self.reviewer.decide(plan["id"], decision, plan["revision"], note=note)

        threading.Thread(target=review, daemon=True).start()
