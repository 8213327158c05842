"""A real client's terminal UI in tmux. The test types as the person, and answers as the model."""

import contextlib
import json
import queue
import shutil
import subprocess
import time

from tests.clients.drivers import API_KEY
from tests.clients.mock_model import MockModel
from tests.support.needs import need
from tests.support.server import eventually

SECONDS = 90
# When its first process ends, so does all that the client started, such as Codex's daemon.
OWN_PROCESSES = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]


class Puppet(MockModel):
    """A model whose every request waits for the test's answer."""

    def __init__(self):
        super().__init__(None)
        self.asked = queue.Queue()

    def take_turn(self, wire):
        if not wire.offers_tools():
            return None
        answer = queue.Queue()
        self.asked.put((wire, answer))
        with contextlib.suppress(queue.Empty):
            return answer.get(timeout=SECONDS)


class Terminal:
    def __init__(self, stage, model):
        self.stage, self.model = stage, model
        self._tmux = ["tmux", "-S", "tmux.socket", "-f", "/dev/null"]  # from the home: a socket's path must be short

    @classmethod
    @contextlib.contextmanager
    def open(cls, stage, *arguments, **env):
        need(shutil.which("tmux"), "tmux")
        with Puppet() as model:
            terminal = cls(stage, model)
            usual, settings = _SET_UPS[stage.client](stage, model.url)
            env = stage.env | settings | env | {"TERM": "xterm-256color"}
            with subprocess.Popen([*OWN_PROCESSES, *terminal._tmux, "-D"], cwd=stage.home, env=env) as tmux:
                try:
                    eventually((stage.home / "tmux.socket").exists)
                    terminal.start(*usual, *arguments)
                    yield terminal
                except BaseException:
                    print(terminal.screen())
                    raise
                finally:
                    tmux.kill()

    def start(self, *arguments):
        place = ["-x", "200", "-y", "50", "-c", str(self.stage.project)]
        self.tmux("new-session", "-d", *place, "env", self.stage.client, *arguments)

    def tmux(self, *arguments):
        ran = subprocess.run([*self._tmux, *arguments], cwd=self.stage.home, env=self.stage.env, capture_output=True)
        return (ran.stdout + ran.stderr).decode()

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, text):
        eventually(lambda: text in self.screen(), SECONDS)

    def press(self, key, until):
        """A client drops a key that comes too soon, or takes it for part of a paste. So press it until it works."""
        deadline = time.monotonic() + SECONDS
        while time.monotonic() < deadline:
            self.tmux("send-keys", key)
            with contextlib.suppress(AssertionError):
                return eventually(until, 3)
        raise AssertionError(f"{key} had no effect")

    def enter(self, text, until):
        before = self.screen().count(text)
        self.tmux("send-keys", "-l", text)
        eventually(lambda: self.screen().count(text) > before, SECONDS)
        self.press("Enter", until)

    def command(self, text, until):
        """Codex turns a command down while a turn's last hook runs, and its screen doesn't show when that is over."""

        def refusals():
            return self.screen().count("disabled while a task is in progress")

        def is_taken():
            before = refusals()
            self.enter(text, lambda: refusals() > before or until())
            return until()

        eventually(is_taken, SECONDS)

    def prompt(self, text):
        """Returns all that the model is sent."""
        self.enter(text, until=lambda: not self.model.asked.empty())
        return self.hears(text)

    def hears(self, text):
        """Wait for the request that holds this text, and return the whole of it."""
        while True:
            self._wire, self._answer = self.model.asked.get(timeout=SECONDS)
            if text in (body := json.dumps(self._wire.body)):
                return body
            self._answer.put(None)

    def begin(self, call):
        self._call = call
        self._answer.put(call)

    def result(self):
        self.hears(self._call.id)
        return "".join(text for call, text, _ in self._wire.results() if self._call.id in call)

    def call(self, call):
        self.begin(call)
        return self.result()

    def say(self, text):
        self._wire.final_text = text
        self._answer.put(None)


def _claude(stage, model_url):
    state = stage.home / ".claude.json"
    first_run = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [API_KEY], "rejected": []}}
    state.write_text(json.dumps(json.loads(state.read_text()) | first_run))
    settings = stage.driver.launch(model_url)[1] | {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false"}
    return ["--allowedTools=Bash,Read,Write,Agent"], settings


def _codex(stage, model_url):
    """Its settings go in its file, so that it runs as it does for people: in a daemon that all terminals share."""
    config = stage.home / ".codex/config.toml"
    lines = ['sandbox_mode="danger-full-access"', 'approval_policy="never"', *stage.driver.settings(model_url)[1::2]]
    config.write_text("\n".join([*lines, config.read_text()]))
    return [], stage.driver.launch(model_url)[1]


_SET_UPS = {
    "claude": _claude,
    "codex": _codex,
    "copilot": lambda stage, model_url: ([], stage.driver.launch(model_url)[1] | {"COPILOT_ALLOW_ALL": "true"}),
    "gemini": lambda stage, model_url: stage.driver.launch(model_url),
    "opencode": lambda stage, model_url: ([], stage.driver.launch(model_url)[1]),
}
