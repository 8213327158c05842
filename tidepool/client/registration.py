"""Registering a new agent to get a token. This works only on the server's own machine."""

import hashlib
import os
import subprocess
import sys
from contextlib import closing

from tidepool.client.api import Client
from tidepool.protocol.failures import ClientError, Refused


def register_agent(name: str, url: str, *options: str) -> str:
    """The token of a new agent on the server at `url`. If `name` is taken, the agent gets a suffix.

    `options` are those of `tidepool agent add`.
    """
    from tidepool.data_folder import DATABASE_NAME, data_folder  # slow to import, and most commands never get here

    with closing(Client(url, None)) as server:
        server.decoded(*server.exchange("GET", "/healthz"))
    by_hand = f"run `tidepool agent add {name}` on the server, and set TIDEPOOL_TOKEN to what it prints."
    folder = data_folder()
    on_sqlite = (folder / DATABASE_NAME).exists()
    if not (on_sqlite or (folder.is_dir() and os.environ.get("DATABASE_URL"))):
        raise ClientError(f"There is no token, and no server's data in {folder}. Set TIDEPOOL_DATA, or {by_hand}")
    # Rotating the token of the agent that has the name would lock out whoever uses it.
    for free_name in (name, f"{name[:40]}-{os.urandom(2).hex()}"):
        added = _agent_command(["add", *options, "--", free_name], on_sqlite)
        if added.returncode == 0:
            break
    else:
        cause = added.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
        raise ClientError(f"Couldn't add an agent ({cause}). Instead, {by_hand}")
    token = added.stdout.strip()
    if not accepts(url, token):
        _agent_command(["revoke", "--", free_name], on_sqlite)
        raise ClientError(
            f"The server at {url} doesn't keep its data in {folder}. Set TIDEPOOL_DATA to its folder, or {by_hand}"
        )
    return token


def is_registered_here(token: str) -> bool:
    """Whether this machine's own data folder has the token's agent. The database is only read."""
    import sqlite3

    from tidepool.data_folder import DATABASE_NAME, data_folder

    query = "SELECT 1 FROM workplans_agent WHERE token_digest = ?"
    try:
        with closing(
            sqlite3.connect(f"{(data_folder() / DATABASE_NAME).resolve().as_uri()}?mode=ro", uri=True)
        ) as data:
            return bool(data.execute(query, [hashlib.sha256(token.encode()).hexdigest()]).fetchone())
    except sqlite3.Error:
        return False


def accepts(url: str, token: str) -> bool:
    with closing(Client(url, token)) as server:
        try:
            server.get("tools")
        except Refused as refusal:
            if refusal.code != "unauthenticated":
                raise
            return False
    return True


def _agent_command(arguments: list[str], on_sqlite: bool) -> subprocess.CompletedProcess[str]:
    # This runs in the user's project, whose own settings, database and modules (-P) are not Tidepool's.
    foreign = {"DJANGO_SETTINGS_MODULE", "TIDEPOOL_URL"}
    if on_sqlite:
        foreign.add("DATABASE_URL")
    return subprocess.run(
        [sys.executable, "-P", "-m", "tidepool", "agent", *arguments],
        env={variable: value for variable, value in os.environ.items() if variable not in foreign},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
