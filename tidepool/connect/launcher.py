"""The script in the user's home that the project's settings start, and the commands that start it.

The settings name no token and no machine's paths, so they can be committed. For a teammate who has
no such script, every hook passes.
"""

import compileall
import os
import shlex
import sys
from pathlib import Path

import tidepool
from tidepool.connect.documents import write_whole
from tidepool.hooks.credentials import config_folder

WINDOWS = os.name == "nt"
# Not under XDG_CONFIG_HOME, which clients drop from what they start.
LOCATION = ".config/tidepool/launch"

_PACKAGE = Path(tidepool.__file__).parent
# With -I -S there is no site-packages to scan, and os._exit skips taking the interpreter apart.
_RUN_HOOK = (
    "import os, sys; sys.path.append(sys.argv[1]); from tidepool.hooks.main import main; os._exit(main(sys.argv[2:]))"
)
_BROKEN = (
    "[Tidepool] The hook could not run, so this call is refused. Ask the user to run tidepool connect again "
    f"in the project, or to delete ~/{LOCATION} if Tidepool has been uninstalled."
)
# Exit status 2 refuses a call in every client. At a stop it would mean "go on", for ever, hence --gate.
_SCRIPT = """\
# Written by `tidepool connect`. Coding agents start Tidepool's hook and MCP server through it.
export TIDEPOOL_CONFIG={config}
[ "$1" = mcp ] && exec {python} -E -P -m tidepool mcp
{python} -I -S -c {run_hook} {package} "$2" && exit
echo {broken} >&2
[ "$3" = --gate ] && exit 2
exit 1
"""
_WINDOWS_SCRIPT = """\
@echo off
rem Written by `tidepool connect`. Coding agents start Tidepool's hook through it.
chcp 65001 >nul
set "TIDEPOOL_CONFIG={config}"
"{python}" -I -S -c "{run_hook}" "{package}" %2 && exit /b 0
echo {broken} 1>&2
if "%3"=="--gate" exit /b 2
exit /b 1
"""


def path() -> Path:
    return Path.home() / LOCATION


def install() -> None:
    values = {
        "config": Path(config_folder()).absolute().as_posix(),
        "python": Path(sys.executable).as_posix(),
        "package": _PACKAGE.parent.as_posix(),
        "run_hook": _RUN_HOOK,
        "broken": _BROKEN,
    }
    script = _SCRIPT.format_map({name: shlex.quote(value) for name, value in values.items()})
    write_whole(path(), script, private=True)
    if WINDOWS:
        script = _WINDOWS_SCRIPT.format_map({name: value.replace("%", "%%") for name, value in values.items()})
        write_whole(path().with_suffix(".cmd"), script.replace("\n", "\r\n"), private=True)
    for folder in ("hooks", "protocol"):  # not every installer compiles them, and the hook must start quickly
        compileall.compile_dir(_PACKAGE / folder, quiet=2)


def uninstall() -> None:
    path().unlink(missing_ok=True)
    path().with_suffix(".cmd").unlink(missing_ok=True)


def hook_command(client: str, *, gating: bool) -> str:
    """A line that sh, bash, zsh and fish all run. PowerShell finds no `sh`, and goes on past it."""
    script = f"~/{LOCATION}"  # not $HOME, which Gemini CLI pastes in as text, quotes and all
    posix = f"sh -c '[ ! -f {script} ] || . {script}' tidepool {_arguments(client, gating)}"
    return f"exec {posix}\n{powershell_command(client, gating=gating)}" if WINDOWS else f"{posix}; exit"


def powershell_command(client: str, *, gating: bool) -> str:
    script = f'"$HOME/{LOCATION}.cmd"'
    return f"if (Test-Path {script}) {{ & {script} {_arguments(client, gating)}; exit $LASTEXITCODE }}"


def mcp_command() -> list[str]:
    if WINDOWS:
        return [sys.executable, "-E", "-P", "-m", "tidepool", "mcp"]
    return ["sh", "-c", f"exec sh ~/{LOCATION} mcp"]


def _arguments(client: str, gating: bool) -> str:
    return f"hook {client} --gate" if gating else f"hook {client}"
