"""The two scripts in the user's home that the clients' settings start, and the commands that start them.

`connected` says, without Python, whether the working folder is connected. Only then, or for a call that names a
connected checkout, does `launch` start the hook. So whatever breaks, other folders are left alone.
"""

import compileall
import os
import re
import shlex
import sys
from collections.abc import Collection
from pathlib import Path

import tidepool
from tidepool.connect.documents import write_whole
from tidepool.hooks import compiled, controls, spool
from tidepool.hooks.credentials import config_folder
from tidepool.protocol.clients import FOLDER_FIELDS, NAMES, describe

WINDOWS = os.name == "nt"
# Not under XDG_CONFIG_HOME, which clients drop from what they start.
LOCATION = ".config/tidepool/launch"
_FILTER = ".config/tidepool/connected"

_PACKAGE = Path(tidepool.__file__).parent
# With -I -S there is no site-packages to scan, and os._exit skips taking the interpreter apart.
# The garbage collector starts only in a hook that lives long.
_RUN_HOOK = (
    "import gc; gc.set_threshold(50000); import os, sys; sys.path.append(sys.argv[1]); "
    "from tidepool.hooks import compiled; compiled.use(); "
    "from tidepool.hooks.main import main; os._exit(main(sys.argv[2:]))"
)
_BROKEN = (
    "[Tidepool] The hook could not run, so this call is refused. Ask the user to run tidepool connect again "
    "in the project, or to delete ~/.config/tidepool if Tidepool has been uninstalled."
)
# Exit status 2 refuses a call in every client. At a stop it would mean "go on", for ever, hence --gate.
_SCRIPT = """\
# Written by `tidepool connect`. Coding agents start Tidepool's hook and MCP server through it.
export TIDEPOOL_CONFIG={config}
[ "$1" = mcp ] && exec {python} -E -P -m tidepool "$@"
shift
# OpenCode also loads the plugin that version 0.1.0 left in a project. The user's own plugin has already answered.
[ "$*" = opencode ] && [ "$TIDEPOOL_PLUGIN_IN" = "$PPID" ] && cat >/dev/null && echo '{{}}' && exit
# A waiter's exit status is its answer.
[ "$2" = --waiter ] && exec {python} -I -S -c {run_hook} {package} "$@"
# The result of an edit or a command is left to a worker. That gets none of the client's pipes, which it would wait for.
# It starts after a pause, so that the first of several calls in a row reports them all, and does not slow the others.
# If the file can't be made, the hook reports the result itself.
saved={spool}/$1.$$
if [ "$2" = --spool ] && set -C && true 2>/dev/null >"$saved"; then
  cat >>"$saved" || {{ rm -f "$saved"; exit 1; }}
  (
    sleep 0.25
    [ -e "$saved" ] && exec {python} -I -S -c {run_hook} {package} "$1" --worker "$saved"
  ) </dev/null >/dev/null 2>&1 &
  echo '{{}}'
  exit 0
fi
{python} -I -S -c {run_hook} {package} "$@" && exit
echo {broken} >&2
[ "$2" = --gate ] && exit 2
exit 1
"""
# With no sh to run `connected`, Python is asked. If it can't answer, the folder's path has to do.
_WINDOWS_SCRIPT = """\
@echo off
rem Written by `tidepool connect`. Coding agents start Tidepool's hook through it.
chcp 65001 >nul
set "TIDEPOOL_CONFIG={config}"
"{python}" -I -S -c "{run_hook}" "{package}" %2 %3 %4 --if-connected && exit /b 0
set "HERE=%CD%\\"
{folders}
echo {{}}
exit /b 0
:refuse
echo {broken} 1>&2
if "%3"=="--gate" exit /b 2
exit /b 1
"""


def scripts() -> list[Path]:
    return [Path.home() / LOCATION, Path.home() / _FILTER]


def config_in_use() -> Path | None:
    """The folder whose connections the installed hook reads."""
    launch = scripts()[0]
    found = launch.is_file() and re.search(r"(?m)^export TIDEPOOL_CONFIG=(.+)$", launch.read_text(encoding="utf-8"))
    return Path(shlex.split(found[1])[0]) if found else None


def install(folders: Collection[str]) -> None:
    """`folders` are the keys of every connection."""
    launch, connected = scripts()
    values = {
        "config": Path(config_folder()).absolute().as_posix(),
        "spool": Path(spool.folder()).absolute().as_posix(),
        "python": Path(sys.executable).as_posix(),
        "package": _PACKAGE.parent.as_posix(),
        "run_hook": _RUN_HOOK,
        "broken": _BROKEN,
    }
    write_whole(launch, _SCRIPT.format_map({name: shlex.quote(value) for name, value in values.items()}), private=True)
    write_whole(connected, _filter_script(folders), private=True)
    if WINDOWS:
        values = {name: value.replace("%", "%%") for name, value in values.items()}
        tests = (f'if /i "%HERE:~0,{len(each) + 1}%"=="{each.replace("%", "%%")}\\" goto refuse' for each in folders)
        script = _WINDOWS_SCRIPT.format(**values, folders="\n".join(tests))
        write_whole(launch.with_suffix(".cmd"), script.replace("\n", "\r\n"), private=True)
    write_whole(Path(config_folder(), compiled.FILE), compiled.build(str(_PACKAGE)), private=True)
    compileall.compile_dir(_PACKAGE / "sandbox", quiet=2)  # not every installer does, and `try` must start quickly


def _filter_script(folders: Collection[str]) -> str:
    clients = [describe(name) for name in NAMES]
    paths = {field for client in clients for fields in client.writes.values() for field in fields}
    commands = {field for client in clients for fields in client.shells.values() for field in fields}
    values = {
        "PATH_FIELDS": " | ".join(f",{field}" for field in sorted({*paths, *FOLDER_FIELDS})),
        "COMMAND_FIELDS": " | ".join(f",{field}" for field in sorted(commands)),
        "MOST_WORDS": str(controls.MOST_WORDS),
        "FOLDERS": shlex.join(Path(folder).as_posix() for folder in folders),
    }
    script = (_PACKAGE / "connect/connected.sh").read_text()
    for name, value in values.items():
        script = script.replace(name, value)
    return script


def uninstall() -> None:
    launch, connected = scripts()
    for path in (connected, launch, launch.with_suffix(".cmd"), Path(config_folder(), compiled.FILE)):
        path.unlink(missing_ok=True)


def hook_command(client: str, *, gating: bool, role: str = "") -> str:
    """A line that sh, bash, zsh and fish all run. PowerShell finds no `sh`, and goes on past it.

    It has ~ and not $HOME, which Gemini CLI pastes in as text, quotes and all.
    """
    # A hook that leaves its input unread has failed, to some clients.
    steps = [f"(. ~/{_FILTER}) 2>/dev/null || exec cat >/dev/null", f"[ ! -r ~/{LOCATION} ] || . ~/{LOCATION}"]
    if gating:
        steps += ['echo "[Tidepool] The hook is missing. Ask the user to run tidepool connect again." >&2', "exit 2"]
    posix = f"sh -c '{'; '.join(steps)}' tidepool {_arguments(client, gating, role)}"
    return f"exec {posix}\n{powershell_command(client, gating=gating)}" if WINDOWS else f"{posix}; exit"


def powershell_command(client: str, *, gating: bool) -> str:
    script = f'"$HOME/{LOCATION}.cmd"'
    return f"if (Test-Path {script}) {{ & {script} {_arguments(client, gating)}; exit $LASTEXITCODE }}"


def mcp_command() -> list[str]:
    if WINDOWS:
        return [sys.executable, "-E", "-P", "-m", "tidepool", "mcp", "--if-connected"]
    return ["sh", "-c", f"exec sh ~/{LOCATION} mcp --if-connected"]


def _arguments(client: str, gating: bool, role: str = "") -> str:
    """--user tells this hook from one that version 0.1.0 left in a project's settings."""
    return " ".join(filter(None, ["hook", client, "--gate" * gating, role and f"--{role}", "--user"]))
