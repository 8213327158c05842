"""Tidepool installed in a scratch environment, and an agent's machine that is connected with it."""

import io
import json
import os
import shutil
import subprocess
import sysconfig
import tarfile
import tomllib
import venv
from pathlib import Path

from tests.support.checkouts import new_checkout
from tests.support.hooks import Hook
from tests.support.needs import need

RELEASE = "502ee8b"
CHECKOUT = Path(__file__).parents[2]


def unpack_release(folder):
    archive = shutil.which("git") and subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, capture_output=True)
    need(archive and archive.returncode == 0, f"a git history that has commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = lambda member, path: member  # our own history is trusted
        files.extractall(folder)
    return folder


class Environment:
    """A virtual environment with a Tidepool of its own. It borrows the dependencies, so nothing is downloaded."""

    def __init__(self, folder, source):
        venv.create(folder, symlinks=True)
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        (self.packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        # -I, or the checkout would be imported from the working folder.
        self.program = [str(folder / "bin/python"), "-I", "-m", "tidepool"]
        self.install(source)

    def install(self, source):
        """Replace the package with the files that the wheel of `source` would hold, as `pip install --upgrade` does."""
        for installed in filter(Path.is_dir, list(self.packages.iterdir())):
            shutil.rmtree(installed)
        wheel = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
        places = {package: Path(package).name for package in wheel["packages"]} | wheel.get("force-include", {})
        for origin, place in places.items():
            shutil.copytree(source / origin, self.packages / place, ignore=shutil.ignore_patterns("__pycache__"))
        where = [*self.program[:2], "-c", "import tidepool; print(tidepool.__path__[0])"]
        assert Path(subprocess.check_output(where, text=True).strip()).samefile(self.packages / "tidepool")


class Machine:
    """A home and a project in which `tidepool connect claude` has run."""

    def __init__(self, folder, environment, agent):
        self.project, self.home, self.agent = new_checkout(folder / "project"), folder / "home", agent
        self.home.mkdir()
        self.program, self.env = environment.program, {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        self.run("connect", "claude", TIDEPOOL_URL=agent.url, TIDEPOOL_TOKEN=agent.token)

    def run(self, *arguments, **env):
        command = [*self.program, *arguments]
        return printed(subprocess.run(command, cwd=self.project, env=self.env | env, capture_output=True, text=True))

    def hook(self, session):
        return ConnectedHook(self, session)


class ConnectedHook(Hook):
    """The command in the project's settings, with only the address and token that `connect` saved."""

    def __init__(self, machine, session):
        super().__init__("claude", machine.project, machine.home, machine.agent, session)
        self.env = machine.env | {"TIDEPOOL_HOOK_WAIT": "60"}  # so that a failed test leaves no hook waiting

    def command(self, raw):
        files = [folder / ".claude/settings.json" for folder in (self.project, self.home)]
        hooks = json.loads(next(filter(Path.exists, files)).read_text())["hooks"]
        return ["sh", "-c", hooks[json.loads(raw)["hook_event_name"]][0]["hooks"][0]["command"]]


def printed(ran):
    """The output of a command that must succeed."""
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout
