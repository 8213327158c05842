import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import tidepool
from tests.support.needs import need


class User:
    """Someone who is not root, with a home and a git checkout. Root's Python may be closed to them."""

    def __init__(self, top):
        self.top, self.home, self.project = top, top / "ana's home", top / "my project"
        self.python, self.ids = sys.executable, {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.python = need(shutil.which("python3", path="/usr/bin"), "the system's Python")
            self.ids = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [4321]}
            os.chown(top, nobody.pw_uid, nobody.pw_gid)
        shutil.copytree(Path(tidepool.__file__).parent, top / "source/tidepool", ignore=lambda *_: ["__pycache__"])
        path = os.pathsep.join(["/usr/bin", "/bin", os.environ["PATH"]])
        self.env = {"PATH": path, "HOME": str(self.home), "PYTHONPATH": str(top / "source"), "LANG": "C.UTF-8"}
        self.run("mkdir", self.home, self.project, cwd=top).check_returncode()
        self.shell("git init -q && mkdir src && echo one > src/a.txt && git add .")
        self.shell("git -c user.name=Ana -c user.email=ana@example.com commit -qm One")

    def start(self, *command, cwd=None, env=None, **streams):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        env = self.env | (env or {})
        return subprocess.Popen(command, cwd=cwd or self.project, env=env, text=True, **self.ids, **streams)

    def run(self, *command, input=None, **options):
        with self.start(*command, **options) as process:
            output, errors = process.communicate(input, timeout=120)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def shell(self, line):
        self.run("sh", "-c", line).check_returncode()

    def write(self, path, text):
        self.run("sh", "-c", 'mkdir -p "$(dirname "$0")" && cat > "$0"', path, input=text).check_returncode()

    @property
    def trying(self):
        return self.python, "-m", "tidepool", "try", "--"

    def tries(self, line, **options):
        return self.run(*self.trying, "sh", "-ec", line, **options)

    def everything(self):
        """Each file and folder of the project and the home, byte for byte."""
        paths = [self.project, self.home, *self.project.rglob("*"), *self.home.rglob("*")]
        return {
            path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
            for path in paths
        }


@pytest.fixture
def user():
    need(sys.platform == "linux" and shutil.which("bwrap"), "bubblewrap")
    need("--tmp-overlay" in subprocess.check_output(["bwrap", "--help"], text=True), "bubblewrap 0.11 or later")
    with tempfile.TemporaryDirectory(dir="/tmp") as top:  # pytest's own folders are closed to other users
        yield User(Path(top))
