"""A held session's shell commands: which pass, and the way on for one that might only read."""

import shlex

from workplans.gate import allowing
from workplans.gate.calls import Call
from workplans.models import Agent
from workplans.sessions.origins import Origin
from workplans.shell import Objection, Pattern, own_patterns, patterns, why_not_read_only
from workplans.shell.effects import DRIVE, Run
from workplans.shell.wrappers import is_try

_NOT_ON_WINDOWS = "`tidepool try` has no sandbox on Windows."


def objection(agent: Agent, call: Call) -> Objection | None:
    runs = (run for effects in call.effects for run in effects if isinstance(run, Run))
    if not try_command(call) and any(is_try(run.words) for run in runs):
        return Objection(_NOT_ON_WINDOWS)
    own = own_patterns(call.program)
    # The project's list is fetched only for what would be refused without it.
    return _first(call, own) and _first(call, own + allowing.commands_of(agent.project_id))


def way_on(call: Call, refused: Objection) -> str:
    if refused.writes:
        return ""
    pattern = offer(refused)
    ask = f"ask the user to have an admin allow {f'`{pattern}`' if pattern else 'it'} (`tidepool allow add`)."
    if not (command := try_command(call, in_powershell=call.in_powershell)):
        return f"If it only reads, {ask}"
    return (
        f"To run it with its changes thrown away, use `{command} COMMAND`, with any variables after the `--` and a "
        f"whole line as `bash -c '…'`. That has no network or local services: if it needs them and only reads, {ask}"
    )


def offer(refused: Objection) -> str:
    """The pattern that an admin can add with one click."""
    return allowing.offer(patterns.offered_for(refused.words)) if refused.words and not refused.writes else ""


def try_command(origin: Origin, *, in_powershell: bool = False) -> str:
    """As it must be typed on the caller's machine. Empty where it can't work."""
    if DRIVE.match(origin.cwd) or origin.cwd.startswith(("\\\\", "//")):
        return ""
    program = shlex.quote(origin.program or "tidepool")
    if in_powershell and program.startswith("'"):
        program = "& '{}'".format(origin.program.replace("'", "''"))
    return f"{program} try --"


def _first(call: Call, allowed: list[Pattern]) -> Objection | None:
    pairs = zip(call.commands, call.effects, strict=True)
    return next(filter(None, (why_not_read_only(command, effects, allowed) for command, effects in pairs)), None)
