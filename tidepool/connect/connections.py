"""Connecting a project's folder, and disconnecting it."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from tidepool.connect import edits, launcher
from tidepool.connect.documents import write_whole
from tidepool.connect.settings import settings_for
from tidepool.hooks import credentials, memory
from tidepool.hooks.session import Session
from tidepool.protocol.clients import PROBE_SESSION
from tidepool.protocol.failures import ClientError


class Connection:
    """Made in two steps, so that a settings file that can't be used is found before anything is changed."""

    def __init__(self, project: Path, client: str) -> None:
        self._project, self._client = project, client
        saved()
        self._settings = settings_for(client, project)
        self._found = edits.already_there(self._settings)
        for setting in self._settings:
            edits.add(setting)

    def save(self, url: str, token: str) -> list[Path]:
        """Returns the project's files that changed."""
        connections = saved()
        clients = connections.get(str(self._project), {}).get("clients", {})
        clients.setdefault(self._client, self._found)
        _store(connections | {str(self._project): {"url": url, "token": token, "clients": clients}})
        launcher.install()
        return [document.path for document in edits.documents(self._settings) if document.save()]


def disconnect(project: Path, client: str) -> list[Path]:
    """Returns the project's files that changed."""
    connections = saved()
    clients = connections.get(str(project), {}).get("clients", {})
    found = clients.pop(client, [])
    settings = settings_for(client, project)
    documents = {document: document.text for document in edits.documents(settings)}
    for setting in settings:
        edits.remove(setting, found)
    changed = [document for document, text in documents.items() if document.text != text]
    for document in changed:
        if edits.is_leftover(document, found):
            document.delete()
            _remove_empty_folders(document.path.parent, project)
        else:
            document.save()
    if str(project) in connections:
        if not clients:
            del connections[str(project)]
        _store(connections)
    return [document.path for document in changed]


def agent_name(url: str, token: str) -> str:
    """The name of the token's agent. Asking also saves whether it is strict, which the hook needs in an outage."""
    session = Session(PROBE_SESSION, "", url, token)
    try:
        return str(session.report("state").get("agent"))
    finally:
        session.memory.forget()


def token_cure(url: str, refusal: Exception) -> str:
    return (
        f"The server at {url} refused the token. {refusal} Get an agent's token (`tidepool agent add NAME` or "
        "`tidepool agent rotate NAME` on the server), and run `tidepool connect` with it in TIDEPOOL_TOKEN."
    )


def saved() -> dict[str, dict[str, Any]]:
    try:
        return credentials.saved()
    except (OSError, ValueError) as error:
        raise ClientError(str(error)) from None


def _store(connections: dict[str, dict[str, Any]]) -> None:
    path = Path(credentials.connections_file())
    if connections:
        write_whole(path, json.dumps(connections, indent=2) + "\n", private=True)
        return
    path.unlink()
    launcher.uninstall()
    shutil.rmtree(memory.root(), ignore_errors=True)


def _remove_empty_folders(folder: Path, project: Path) -> None:
    with suppress(OSError):
        while folder != project:
            folder.rmdir()
            folder = folder.parent
