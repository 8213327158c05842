"""A project's own list: the commands and tools that an admin lets run while writes are held."""

import re
import shlex
from contextlib import suppress

from tidepool.protocol import limits
from tidepool.protocol.secrets import mask_eagerly
from tidepool.protocol.toolnames import ANY_CLIENT
from workplans.accounts import access
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import AllowedPattern, Project
from workplans.shell import Pattern, patterns
from workplans.shell.values import Unproven
from workplans.support.database import writing
from workplans.support.errors import Invalid
from workplans.support.text import storable

Kind = AllowedPattern.Kind

_WRITE_TOOLS = {name.lower() for name in (*ANY_CLIENT.writes, *ANY_CLIENT.patches, *ANY_CLIENT.writes_unless)}
_SHELL_TOOLS = {name.lower() for name in ANY_CLIENT.shells}
# Another server's shell or editor, as in `mcp__desktop__execute_command` and `mcp__files__write_file`.
_LIKE_A_SHELL = re.compile(
    r"(?:.*[_.:/-])?(?:bash|sh|shell|powershell|terminal|exec|(?:run|exec|execute)[_-]?(?:shell_)?(?:command|code))"
)
_LIKE_A_WRITE = re.compile(rf".*_(?:{'|'.join(map(re.escape, _WRITE_TOOLS))})")


def add(actor: Actor, project: Project, text: str) -> AllowedPattern:
    access.require_admin(actor)
    kind, pattern = read(text)
    with writing(None):
        allowed, created = project.allowed.get_or_create(pattern=pattern, defaults={"kind": kind})
        if created:
            record(actor, "pattern.allowed", None, project=project.name, pattern=pattern, kind=kind)
    return allowed


def remove(actor: Actor, project: Project, text: str) -> None:
    access.require_admin(actor)
    spellings = [storable(text)]
    with suppress(Invalid):
        spellings.append(read(text)[1])
    with writing(None):
        if not (allowed := project.allowed.filter(pattern__in=spellings).first()):
            raise Invalid(f"That pattern is not on the list of {project.name}. `tidepool allow list` shows it.")
        allowed.delete()
        record(actor, "pattern.removed", None, project=project.name, pattern=allowed.pattern)


def read(text: str) -> tuple[Kind, str]:
    """What a pattern is for, and its standard spelling. One word names a tool, and more a command."""
    text = text.strip()
    try:
        kind, text = (Kind.COMMAND, str(patterns.read(text))) if " " in text else (_kind_of_tool(text), text)
    except Unproven as problem:
        raise Invalid.at({"pattern": str(problem)}) from None
    if not (0 < len(text) <= limits.ID_CHARACTERS and text.isprintable()):
        raise Invalid.at({"pattern": f"Must be one line, of at most {limits.ID_CHARACTERS} characters."})
    return kind, text


def offer(text: str) -> str:
    """The pattern, if it could be added as it is and shows no secret."""
    with suppress(Invalid):
        if read(text)[1] == text == mask_eagerly(text):
            return text
    return ""


def offer_for_tool(tool: str) -> str:
    """The agent chooses the name, so it must not turn into a wildcard or a command."""
    return "" if " " in tool or "*" in tool else offer(tool)


def commands_of(project_id: int) -> list[Pattern]:
    stored = AllowedPattern.objects.filter(project=project_id, kind=Kind.COMMAND).values_list("pattern", flat=True)
    return [Pattern(tuple(shlex.split(text.removesuffix(" *"))), text.endswith(" *")) for text in stored]


def covers_tool(project_id: int, tool: str) -> bool:
    stored = AllowedPattern.objects.filter(project=project_id).values_list("kind", "pattern")
    needs_its_name = _LIKE_A_SHELL.fullmatch(tool.lower()) or _LIKE_A_WRITE.fullmatch(tool.lower())
    return any(
        (kind == Kind.TOOL and pattern == tool)
        or (kind == Kind.TOOLS and tool.startswith(pattern[:-1]) and not needs_its_name)
        for kind, pattern in stored
    )


def _kind_of_tool(text: str) -> Kind:
    start, is_open = text.removesuffix("*").lower(), text.endswith("*")
    if "*" in start:
        raise Unproven("A tool's name may have a `*` only at its end.")
    known = sorted(_SHELL_TOOLS) + sorted(_WRITE_TOOLS)
    if tool := next((name for name in known if name == start or (is_open and name.startswith(start))), None):
        raise Unproven(f"That would cover `{tool}`, which can write. Name a command, as in `flask routes *`.")
    if _LIKE_A_SHELL.fullmatch(start):
        raise Unproven("That looks like a shell tool, which would let any command run.")
    if is_open and "mcp__".startswith(start):
        raise Unproven("That would cover every server's tools. Name one, as in `mcp__github__get_*`.")
    return Kind.TOOLS if is_open else Kind.TOOL
