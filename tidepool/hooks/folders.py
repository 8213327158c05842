"""Where Tidepool keeps its files on an agent's machine."""

import os


def config_folder() -> str:
    """The launcher sets TIDEPOOL_CONFIG, because clients drop XDG_CONFIG_HOME from what they start."""
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.join(os.path.expanduser("~"), ".config")
    return os.environ.get("TIDEPOOL_CONFIG") or os.path.join(base, "tidepool")
