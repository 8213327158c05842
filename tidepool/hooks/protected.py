"""What the server can't do alone for a project's protected paths. It is imported only where there are some."""

from __future__ import annotations

import os

from tidepool.hooks import controls, credentials, fingerprints, places
from tidepool.hooks.memory import Memory, checksum
from tidepool.protocol import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tidepool.hooks.events import Event
    from tidepool.hooks.session import Session

_MOST_REPORTED = 200


def other_checkouts(session: Session, event: Event) -> list[str]:
    """The roots of the project's other worktrees that the call names."""
    return sorted({root for root, _ in _reached(session, event)} - {session.root})


def objection_in_outage(session: Session, event: Event) -> str:
    """With no server to ask, a call is refused if it so much as names a protected path."""
    from fnmatch import fnmatchcase

    patterns = ["*" if pattern == "." else pattern.casefold() for pattern in session.protected]
    globs = [each.replace("**/", "*").replace("[", "[[]") + under for each in patterns for under in ("", "/*")]
    removes = not {"rm", "mv"}.isdisjoint(event.command.split())
    for _, path in _reached(session, event):
        holds_some = removes and any(pattern.startswith(f"{path.casefold()}/") for pattern in patterns)
        if holds_some or any(fnmatchcase(path.casefold(), glob) for glob in globs):
            return f"`{path}` is protected, and the server at {session.url} gives no answer. Leave it until it is back."
    return ""


def before_command(session: Session, event: Event) -> None:
    """No plan runs, so no snapshot would show what this command does to them."""
    # The last command's worker has left what spares this one starting git, and reading files that are as they were.
    last = quick_json.loads(Memory("protected", session.root)["last"] or "{}")
    if last.get("patterns") != session.protected:
        last = {"landmarks": None, "files": {}}
    is_current = last["landmarks"] and fingerprints.times_of(last["landmarks"]) == last["landmarks"]
    listed = last["listed"] if is_current else fingerprints.listing(session.root, session.protected)
    files, is_whole = fingerprints.of_listed(session.root, listed, last["files"])
    session.memory[_fact(event)] = quick_json.dumps([files, is_whole])


def after_command(session: Session, event: Event) -> None:
    if not (noted := session.memory[fact := _fact(event)]):
        return
    before, was_whole = quick_json.loads(noted)
    started_at = session.memory.time_of(fact)
    session.memory.drop(fact)
    landmarks = fingerprints.landmarks(session.root, session.protected)  # first, so that it misses no later change
    listed = fingerprints.listing(session.root, session.protected)
    now, is_whole = fingerprints.of_listed(session.root, listed, before)
    last = {"patterns": session.protected, "landmarks": landmarks, "listed": listed, "files": now}
    Memory("protected", session.root)["last"] = quick_json.dumps(last)
    if changed := fingerprints.changes(session.root, before, now, 0 if was_whole and is_whole else started_at - 0.1):
        session.post("hook", {"event": "protected", "paths": sorted(changed)[:_MOST_REPORTED]})


def _fact(event: Event) -> str:
    return f"protected-{checksum(event.command)}"


def _reached(session: Session, event: Event) -> list[tuple[str, str]]:
    """Each path that the call names in one of the project's checkouts, as that one's root and the rest."""
    named = controls.possible_paths(event, event.cwd) if event.command else event.paths_written
    connections = credentials.saved()
    own = credentials.covering(session.root, connections)[1]
    found = []
    for path in {places.real_path(path, event.cwd) for path in named}:
        root, key = credentials.covering(path if os.path.isdir(path) else os.path.dirname(path), connections)
        root = root if own and key == own else session.root
        if places.is_in(path, root):
            found.append((root, os.path.relpath(path, root).replace(os.sep, "/")))
    return found
