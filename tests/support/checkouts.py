"""Git checkouts for tests."""

import os
import subprocess

_NO_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def new_checkout(folder):
    """With one commit, of `a.py` and `b.py`."""
    folder.mkdir(parents=True)
    (folder / "a.py").write_text("first = 1\n")
    (folder / "b.py").write_text("second = 2\n")
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Ana", "-c", "user.email=ana@example.com", *arguments]
    ran = subprocess.run(command, cwd=folder, env=os.environ | _NO_USER_SETTINGS, capture_output=True, check=True)
    return ran.stdout.decode()
