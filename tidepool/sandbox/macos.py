"""sandbox-exec's profile. macOS has no overlay, and no loopback but the one that local services listen on."""

import os
from collections.abc import Iterator

from tidepool.sandbox.view import Sandbox, View, with_caches_in

NAME = "sandbox-exec"
# A later rule wins. Paths come as parameters, so that none can be read as part of the profile.
_PROFILE = """\
(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-write* (subpath (param "TEMPORARY")))
"""


def sandboxes(view: View, scratch: str) -> Iterator[Sandbox]:
    temporary = os.path.realpath(scratch)
    hidden = {f"HIDDEN{number}": path for number, path in enumerate(view.hidden)}
    profile = _PROFILE + "".join(f'(deny file-read* (subpath (param "{name}")))\n' for name in hidden)
    parameters = [f"-D{name}={path}" for name, path in {"TEMPORARY": temporary, **hidden}.items()]
    environment = with_caches_in(temporary, view.environment | {"TMPDIR": temporary})
    yield Sandbox(["/usr/bin/sandbox-exec", "-p", profile, *parameters], environment, "macOS has no overlay")


def cure() -> str:
    return "It can't start inside another sandbox, such as a coding agent's own. Run it outside that one."
