"""A `tidepool` command as a person should type it."""

import shlex
import shutil
import sysconfig

from tidepool.protocol.addresses import DEFAULT_URL, is_loopback


def command_line(arguments: str, url: str) -> str:
    """With the server's address if it is not the default, and the program's folder if that is not on PATH."""
    address = "" if url == DEFAULT_URL else f"TIDEPOOL_URL={shlex.quote(url)} "
    folder = (
        f"{shlex.quote(sysconfig.get_path('scripts'))}/" if is_loopback(url) and not shutil.which("tidepool") else ""
    )
    return f"{address}{folder}tidepool {arguments}"
