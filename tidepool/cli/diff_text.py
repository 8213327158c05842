"""A plan's changes as a unified diff, which `git apply` and diff viewers can read."""

import json
import sys
from collections.abc import Iterator

import click

from tidepool.client.api import Json
from tidepool.protocol.hidden import visible

_NOWHERE = "/dev/null"
_WITHHELD = {
    "not_shared": "the agent's machine does not share code",
    "binary": "it is binary",
    "secret": "it looks like a file of secrets",
    "too_large": "its changes are too large",
    "ignored": "git ignores it",
    "outside": "it is outside the project",
    "expired": "its changes were deleted some time after the plan ended",
}
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show(changes: Json) -> None:
    """What is not in the diff is said on standard error. A terminal gets colours, and hidden characters spelled out."""
    for file in changes["files"]:
        if file["patch"] is None:
            counts = f", +{file['added']} -{file['removed'] or 0}" if file["added"] is not None else ""
            _note(f"No code for {file['path']} ({file['status']}{counts}): {_WITHHELD[file['withheld']]}.")
        elif sys.stdout.isatty():
            click.secho("\n".join(map(visible, _header(file))), bold=True)
            for line in file["patch"].split("\n")[:-1]:
                click.secho(visible(line.removesuffix("\r")), fg=_COLOURS.get(line[:1]))
        else:
            click.echo("\n".join([*_header(file), file["patch"]]).encode(), nl=False)
    for sentence in changes["missing"]:
        _note(f"Not known: {sentence}")
    if changes["posted"]:
        _note("This diff is the agent's word: no hook saw the files.")
    if changes["complete"] and not changes["files"]:
        _note("No file has changed.")


def _header(file: Json) -> Iterator[str]:
    old, new = _quoted(f"a/{file['old_path'] or file['path']}"), _quoted(f"b/{file['path']}")
    yield f"diff --git {old} {new}"
    if file["status"] == "added":
        old = _NOWHERE
        yield f"new file mode {file['mode'] or 100644}"
    elif file["status"] == "deleted":
        new = _NOWHERE
        yield f"deleted file mode {file['old_mode'] or 100644}"
    elif file["old_mode"] and file["mode"] and file["old_mode"] != file["mode"]:
        yield from (f"old mode {file['old_mode']}", f"new mode {file['mode']}")
    if file["old_path"]:
        yield from (f"rename from {_quoted(file['old_path'])}", f"rename to {_quoted(file['path'])}")
    if file["patch"]:
        # A tab shows where a name with a space in it ends.
        yield from (f"{mark} {name}" + "\t" * (" " in name) for mark, name in (("---", old), ("+++", new)))


def _quoted(name: str) -> str:
    if json.dumps(name, ensure_ascii=False) == f'"{name}"':
        return name
    return '"' + "".join(f"\\{ord(each):03o}" if each < " " or each in '"\\' else each for each in name) + '"'


def _note(text: str) -> None:
    click.echo(visible(" ".join(text.split())), err=True)
