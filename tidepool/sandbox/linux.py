"""bubblewrap's arguments, and what to do when it won't start."""

import os
from collections.abc import Iterator

from tidepool.hooks import places, repositories
from tidepool.sandbox import other_owners
from tidepool.sandbox.sockets import seccomp_filter
from tidepool.sandbox.view import Sandbox, Unavailable, View, with_caches_in

NAME = "bubblewrap"
_APART = [
    *("--unshare-user", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
]
_NO_OVERLAY = "bubblewrap can't lay an overlay on it, which takes version 0.11, Linux 5.11 and no mount inside it"
# The kernel's settings that stop bubblewrap, each with the value that does so and its cure.
_SETTINGS = {
    "kernel/apparmor_restrict_unprivileged_userns": (
        "1",
        "AppArmor keeps bubblewrap from making a user namespace. Ask the user to load the profile "
        "`bwrap-userns-restrict`, from the package apparmor-profiles.",
    ),
    "kernel/unprivileged_userns_clone": (
        "0",
        "User namespaces are off. Ask the user to run `sudo sysctl kernel.unprivileged_userns_clone=1`.",
    ),
    "user/max_user_namespaces": (
        "0",
        "User namespaces are off. Ask the user to run `sudo sysctl user.max_user_namespaces=15000`.",
    ),
}


def sandboxes(view: View, scratch: str) -> Iterator[Sandbox]:
    """The best first. Whether an overlay works depends on bubblewrap, the kernel and the file system."""
    start, sockets = [_program(view), *_APART], seccomp_filter()
    end = [*_hiding(view), "--chdir", view.cwd]
    layer = os.path.join(scratch, "copies")
    copies = ["--overlay-src", layer] if other_owners.copy_into(layer, view) else []
    project = ["--overlay-src", view.project, *copies, "--tmp-overlay", view.project]

    for around in (_can_be_overlaid(view), []):
        environment = view.environment | {"TMPDIR": "/tmp"}
        if view.home not in around:
            environment = with_caches_in("/tmp", environment)
        mounts = [] if "/tmp" in around else _empty_tmp(view)
        mounts += [word for folder in around for word in ("--overlay-src", folder, "--tmp-overlay", folder)]
        yield Sandbox([*start, *mounts, *project, *end], environment, filter=sockets)
    yield Sandbox([*start, *mounts, *end], environment, _NO_OVERLAY, sockets)


def cure(settings: str = "/proc/sys") -> str:
    for name, (value, advice) in _SETTINGS.items():
        if places.first_line(f"{settings}/{name}") == value:
            return advice
    return (
        "If this is inside another sandbox, such as a coding agent's own, run it outside that one. "
        "A container must allow user namespaces."
    )


def _program(view: View) -> str:
    """Never one of the project's own."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, "bwrap")
        if os.access(path, os.X_OK) and (view.project == "/" or not places.is_in(os.path.realpath(path), view.project)):
            return path
    raise Unavailable("bubblewrap is not installed. Ask the user to install it, as with `sudo apt install bubblewrap`.")


def _can_be_overlaid(view: View) -> list[str]:
    """The temporary folders and the home folder, where tools keep caches, unless something is mounted inside."""
    with open("/proc/self/mounts", errors="surrogateescape") as table:
        mounted = [line.split()[1].replace("\\040", " ") for line in table]
    return [
        folder
        for folder in sorted({"/tmp", os.path.realpath("/var/tmp"), view.home})
        if os.access(folder, os.R_OK) and not any(each != folder and places.is_in(each, folder) for each in mounted)
    ]


def _empty_tmp(view: View) -> list[str]:
    """A new /tmp, in which what the command needs from the real one can still be read."""
    needed = [view.project, view.home, repositories.shared_git_folder(view.project), *os.get_exec_path()]
    names = {path.split("/")[2] for path in map(os.path.realpath, filter(None, needed)) if path.startswith("/tmp/")}
    if view.project == "/tmp":
        names = set(os.listdir("/tmp"))
    return ["--tmpfs", "/tmp", *(word for name in names for word in ("--ro-bind-try", f"/tmp/{name}", f"/tmp/{name}"))]


def _hiding(view: View) -> Iterator[str]:
    for path in view.hidden:
        yield from ("--tmpfs", path, "--remount-ro", path) if os.path.isdir(path) else ("--ro-bind", os.devnull, path)
