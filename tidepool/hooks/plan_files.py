"""A client's own plan file. The client reads it again after approval, so it must still hold the approved text."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.session import Session

# With the news before it, this stays under what any client cuts from a hook's words.
_EDIT_BYTES = 4000
_BOM = "\ufeff"


def read(path: str) -> str:
    return as_submitted(_content(path).decode(errors="replace"))


def as_submitted(text: str) -> str:
    """The text as the server stores it and a person sees it. Its line ends stay as they are."""
    return text.removeprefix(_BOM).replace("\0", "\ufffd").encode(errors="replace").decode()


def note_handed_over(session: Session, answer: dict[str, Any], path: str, text: str) -> None:
    """`answer` is the server's, and says which revision of which plan has this text."""
    remembered = session.memory
    remembered["handed_text"], remembered["handed_file"], remembered["before_edit"] = text, path, ""
    remembered["handed_plan"] = f"{answer['plan']['id']} {answer.get('handed_revision', 0)}"


def adopt_edit(session: Session, text: str) -> None:
    """A reviewer has approved their own edit, which from now on stands for what was handed over."""
    remembered = session.memory
    remembered["before_edit"], remembered["handed_text"] = remembered["handed_text"], text
    remembered["handed_plan"] = f"{session.executing} {remembered['revision']}"


def unseen_edit(session: Session) -> str:
    """For the model, once, where the client has no plan file to read it from. A long one is left to plan_status."""
    remembered = session.memory
    if remembered["handed_file"] or not remembered["before_edit"]:
        return ""
    remembered["before_edit"], text = "", approved_text(session)
    return f"\n\nThe approved plan, as edited:\n\n{text}" if 0 < len(text.encode()) <= _EDIT_BYTES else ""


def release(session: Session, path: str) -> None:
    """The model is writing the file itself, to tick off a step or to start its next plan."""
    if session.memory["handed_file"] == path:
        session.memory["handed_file"] = ""


def approved_text(session: Session) -> str:
    """The text that was handed over, if a person approved that very revision."""
    remembered = session.memory
    is_approved = remembered["handed_plan"] == f"{session.executing} {remembered['revision']}"
    return remembered["handed_text"] if is_approved else ""


def restore(session: Session) -> str:
    """Put the approved text back, and keep what was there beside it. Returns what to tell the person."""
    path, approved = session.memory["handed_file"], approved_text(session).encode()
    if not (path and approved) or (found := _content(path)) == approved:
        return ""
    said = ""
    if not os.path.lexists(path):
        said = f"The plan file {path} was missing, so the approved text was written there."
    elif found.removeprefix(_BOM.encode()) != approved and read(path) != session.memory["before_edit"]:
        copy = f"{path.removesuffix('.md')}.edited-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.md"
        os.rename(path, copy)
        said = (
            "The plan file was changed after it went for review, and that change is not approved. "
            f"The file holds the approved text again, and the changed one is kept as {copy}."
        )
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(draft := f"{path}.{os.getpid()}", "wb") as file:
        file.write(approved)
    os.replace(draft, path)  # unlike a write, this never follows a link
    return said


def _content(path: str) -> bytes:
    try:
        if not os.path.isfile(path):  # opening a named pipe would hang
            return b""
        with open(path, "rb") as file:
            return file.read()
    except (OSError, ValueError):
        return b""
