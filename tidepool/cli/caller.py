"""Which conversation a command runs for, when a coding agent's shell runs it, and in which checkout."""

import os
import socket

from tidepool.hooks import credentials, memory, repositories, running
from tidepool.protocol.clients import NAMES, describe


def conversation() -> str:
    """The session's id. It is empty in a plain terminal, and if several conversations could be running the command."""
    clients = [describe(name) for name in NAMES]
    told = {client.name: key for client in clients if (key := os.environ.get(client.session_variable, "").strip())}
    # A subagent's commands may carry the subagent's own id.
    told = {name: memory.of_session(key)["conversation"] or key for name, key in told.items()}
    commands = [call for call in running.calls() if call["shell"]]
    seen = [call for call in commands if told.get(call["client"]) == call["session"]]
    for client in (client for client in clients if os.environ.get(client.shell_marker)):
        own = [call for call in commands if call["client"] == client.name and call["root"] == checkout()]
        own = [call for call in own if call["names_tidepool"]] or own
        if len({call["session"] for call in own}) > 1:
            return ""
        seen += own
    # A client that another one started inherits its variables. The inner one's hook saw the command last.
    if seen:
        return str(max(seen, key=lambda call: call["at"])["session"])
    return next(iter(told.values())) if len(set(told.values())) == 1 else ""


def place() -> dict[str, str]:
    """For plan_enter, so that the plan reserves its files here."""
    return {"root": checkout(), "machine": socket.gethostname()}


def checkout() -> str:
    folder = os.path.realpath(os.getcwd())
    return os.path.realpath(credentials.locate(folder)[0] or repositories.top_of(folder) or folder)
