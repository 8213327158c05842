"""Claude Code's auto-memory: notes that it keeps outside the project, and writes with its ordinary tools."""

from __future__ import annotations

import os

from tidepool.hooks.places import is_in, real_path
from tidepool.hooks.repositories import git_folder, repository_of, top_of
from tidepool.protocol import quick_json
from tidepool.protocol.clients import Description

# Claude Code cuts a longer folder name here, and adds a hash of its own.
_LONGEST_NAME = 200


def is_note(client: Description, path: str, project: str) -> bool:
    """Whether this real path is a Markdown file in the memory folder of this project."""
    if not path.endswith(".md"):
        return False
    project = real_path(project)
    checkout = top_of(project) or project
    moved = _moved_folder(client, project)
    if os.path.isabs(moved):  # a project's settings can name any folder, and its own files must stay held
        return is_in(path, real_path(moved)) and not is_in(path, checkout)
    projects = real_path(os.path.join(os.path.dirname(client.user_settings_file()), "projects"))
    name = _folder_name(repository_of(checkout) if _is_worktree(checkout) else checkout)  # all worktrees share one
    if len(name) > _LONGEST_NAME and path.startswith(os.path.join(projects, f"{name[:_LONGEST_NAME]}-")):
        name = os.path.relpath(path, projects).partition(os.sep)[0]
    folder = os.path.join(projects, name, "memory")
    return is_in(path, folder) or (is_in(path, real_path(folder)) and not is_in(path, checkout))


def _moved_folder(client: Description, project: str) -> str:
    for path in client.settings_files(project):
        try:
            with open(path, "rb") as file:
                return os.path.expanduser(quick_json.loads(file.read())["autoMemoryDirectory"])  # type: ignore[no-any-return]
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return ""


def _folder_name(checkout: str) -> str:
    """Each UTF-16 unit other than an ASCII letter or digit becomes a dash."""
    return "".join(each if each.isascii() and each.isalnum() else "-" * (1 + (each > "\uffff")) for each in checkout)


def _is_worktree(checkout: str) -> bool:
    return os.path.exists(os.path.join(git_folder(checkout) or checkout, "commondir"))
