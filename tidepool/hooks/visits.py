"""A call that reaches into a connected checkout, from a session that was started somewhere else."""

from __future__ import annotations

import os

from tidepool.hooks import controls, credentials, places
from tidepool.hooks.events import PREFIX
from tidepool.hooks.session import Session
from tidepool.protocol.failures import Outage, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.events import Event


def objection(event: Event, own: Session | None) -> str:
    """Why the gate of such a checkout refuses the call. The session's own agent is asked by `own`, and not here."""
    if event.kind != "before" or not (event.command or event.paths_written) or event.plan_files:
        return ""
    for root, connection in _reached(event, own).items():
        session = Session.visiting(event, root, connection)
        try:
            refusal = session.gate(event)
        except Outage as outage:
            silence = f"The server at {session.url} gives no answer ({outage})."
            refusal = silence if session.held else session.protected_in_outage(event)
        except Refused as failure:
            refusal = f"The server at {session.url} did not check this call. {failure}"
        if refusal:
            return f"{PREFIX}{refusal} {way_in(event, root)}"
    return ""


def way_in(event: Event, root: str) -> str:
    return (
        f"This session was started outside {root}, so it has no Tidepool tools for that checkout. Don't try another "
        f"way: ask the user to start {event.client.title} there."
    )


def _reached(event: Event, own: Session | None) -> dict[str, dict[str, Any]]:
    """The checkouts of other agents that the call names or runs in, each with its connection."""
    connections = credentials.saved()
    others = {
        key: connection
        for key, connection in connections.items()
        if not own or credentials.with_environment(connection) != (own.url, own.token)
    }
    if not others:
        return {}
    named = [".", *controls.possible_paths(event, event.cwd)] if event.command else event.paths_written
    paths = {places.real_path(path, event.cwd) for path in named}
    folders = {path if os.path.isdir(path) else os.path.dirname(path) for path in paths}
    found = (credentials.covering(folder, connections) for folder in sorted(folders))
    return {root: others[key] for root, key in found if key in others}
