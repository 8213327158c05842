"""A unified diff from an agent that has no hook. It is the agent's word, and it replaces the one before."""

import codecs
import re
from typing import Literal

from pydantic import Field
from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from tidepool.protocol import limits, statuses
from workplans.accounts import access
from workplans.accounts.rate_limit import changing_call
from workplans.delivery import changes
from workplans.delivery.changes import ChangedFile, Delta
from workplans.events import updates
from workplans.events.actors import AgentActor
from workplans.models import Checkout, Plan
from workplans.plans import wording
from workplans.sessions.origins import Origin
from workplans.support.arguments import Arguments
from workplans.support.errors import Invalid, WrongState
from workplans.support.text import shortened, storable

_NOWHERE = "/dev/null"
_HOW = "Send what `git diff BASE` prints, with no colours."
_MOVED = re.compile(r"(?m)^(rename|copy) from (.+)\n\1 to (.+)$")
# The parser can't tell where the first name ends if it has a space and no prefix.
_UNPREFIXED = re.compile(
    r'(?m)^diff --git (?:(?P<same>.+) (?P=same)|(?!"?\w/.* "?\w/).*)\n(?:(?:(?:old|new|deleted|index|similarity) .*'
    r"|(?:rename|copy) from (?P<old>.+)|(?:rename|copy) to (?P<new>.+))\n)*(?:--- .*\n\+\+\+ .*\n|Binary files .*\n)?"
)
_BLOBS = re.compile(r"(?m)^index ([0-9a-f]{4,64})\.\.([0-9a-f]{4,64})")
_BODY_LINE = re.compile(r"\+|-(?!-- |- ?$)")
_UNREAD = re.compile(r"(?m)^(?:diff --(?:cc|combined) |Only in .*: |Submodule .* [0-9a-f]+\.\.).*")


class PostedDiff(Arguments):
    diff: str = Field(description="All that has changed since approval, as a unified diff. Or send it as the body.")


def receive(actor: AgentActor, plan_key: str, text: str) -> Plan:
    plan = access.get_plan(actor, plan_key)
    delta = Delta.read({"files": _read(text), "reset": True})
    origin = Origin.read({"root": plan.root})
    rows = changes.rows_of(plan, origin, delta, Checkout.Source.POSTED)
    with changing_call(actor):
        plan = access.get_plan(actor, plan_key)
        if plan.status not in statuses.APPROVED or plan.review == Plan.Review.ACCEPTED:
            raise wording.wrong_state(plan, "send its changes")
        if plan.checkout_watched:
            raise WrongState("A hook reports this plan's changes, and the agent's word can't replace what it saw.")
        changes.store(actor, plan, origin, rows, delta, Checkout.Source.POSTED)
        if plan.status == statuses.COMPLETED and rows:
            plan.review = Plan.Review.PENDING
            updates.update_plan(actor, plan, review=plan.review)
    return plan


def _read(text: str) -> list[dict[str, object]]:
    text = storable(text).removesuffix("\n") + "\n"
    # A carriage return in a header was added on the way. Any other belongs to its file.
    if re.search(r"(?m)^(?:diff --git|\+\+\+) .*\r$", text.partition("\n@@ ")[0]):
        text = text.replace("\r\n", "\n")
    try:
        parsed = PatchSet(_UNPREFIXED.sub(_with_prefixes, text))
    except (UnidiffParseError, ValueError) as error:
        raise _not_a_diff(f"It can't be read: {shortened(str(error).strip(), 120)}.") from None
    if text.strip() and not parsed:
        raise _not_a_diff("It is not a unified diff: it names no changed file.")
    if unread := _UNREAD.search(text):
        raise _not_a_diff(f"This line stands for changes that it does not show: {shortened(unread[0], 120)}.")
    if len(parsed) > limits.PLAN_FILES:
        raise Invalid.at({"diff": f"Has more than the limit of {limits.PLAN_FILES} files."})
    _require_whole_hunks(parsed, text.split("\n"))
    files: dict[str, ChangedFile] = {}
    for file in map(_file, parsed):
        files[file.path] = _changed_type(files[file.path], file) if file.path in files else file
    return [file.model_dump() for file in files.values()]


def _with_prefixes(header: re.Match[str]) -> str:
    """A file's header, as it would be without `--no-prefix`."""
    if not (header["same"] or (header["old"] and header["new"])):
        return header[0]
    old, new = (
        re.sub('^"?', rf"\g<0>{prefix}/", header["same"] or header[side])
        for prefix, side in (("a", "old"), ("b", "new"))
    )
    sides = {"diff": f"diff --git {old} {new}", "---": f"--- {old}", "+++": f"+++ {new}"}
    sides["Binary"] = f"Binary files {old} and {new} differ"
    lines = header[0].split("\n")
    return "\n".join(line if _NOWHERE in line else sides.get(line.partition(" ")[0], line) for line in lines)


def _require_whole_hunks(parsed: PatchSet, lines: list[str]) -> None:
    """The parser passes over lines that a hunk's header does not count, and a reviewer would never see them."""
    for hunk in (hunk for file in parsed for hunk in file):
        last = max((line.diff_line_no or 0 for line in hunk), default=0)
        if last and _BODY_LINE.match(lines[last]):
            raise _not_a_diff(f"The hunk that ends on line {last} is longer than its header says.")


def _file(parsed: PatchedFile) -> ChangedFile:
    info = str(parsed.patch_info or "")
    info = info[info.rfind("diff --git ") :] if "diff --git " in info else ""
    old, new = _names(_unquoted(parsed.source_file), _unquoted(parsed.target_file), info)
    status: Literal["added", "modified", "deleted", "renamed"] = "modified"
    # Only plain `diff -N` shows a missing file as an empty one.
    if moved := _MOVED.search(info):
        old, new, status = _unquoted(moved[2]), _unquoted(moved[3]), "renamed" if moved[1] == "rename" else "added"
    elif old == _NOWHERE or (not info and parsed.is_added_file):
        status = "added"
    elif new == _NOWHERE or (not info and parsed.is_removed_file):
        status = "deleted"
    path = old if new == _NOWHERE else new
    if path in ("", _NOWHERE):
        raise _not_a_diff("One of its files has no name.")
    before, after = (blob if blob.strip("0") else "" for blob in next(iter(_BLOBS.findall(info)), ("", "")))
    modes = {"old_mode": parsed.source_mode, "mode": parsed.target_mode}
    content = {"withheld": "binary"} if parsed.is_binary_file else {"added": parsed.added, "removed": parsed.removed}
    return ChangedFile.read(
        {"path": path, "status": status, "old_path": old if status == "renamed" else "", **content}
        | {"before": before, "after": after, "patch": "".join(map(str, parsed)).rstrip("\n")}
        | (modes if parsed.source_mode != parsed.target_mode else {})
    )


def _names(old: str, new: str, git_header: str) -> tuple[str, str]:
    """Without the `a/` and `b/`, or the two folders that were compared."""
    if re.match(r'diff --git "?\w/', git_header):
        has_prefix = True
    elif _NOWHERE in (old, new):
        has_prefix = old.startswith("a/") or new.startswith("b/")
    else:
        (old_top, _, old_rest), (new_top, _, new_rest) = old.partition("/"), new.partition("/")
        has_prefix = (old_top, new_top) == ("a", "b") or (old_top != new_top and old_rest == new_rest != "")
    old, new = (name.partition("/")[2] if has_prefix and name != _NOWHERE else name for name in (old, new))
    return old, new


def _unquoted(name: str) -> str:
    """Git puts a name with unusual characters in quotes, with C's escapes for its bytes."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    if not re.fullmatch(r'"(?:[^\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"', name):
        raise _not_a_diff(f"The quotes of this name can't be read: {shortened(name, 120)}.")
    return storable(codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace"))


def _changed_type(first: ChangedFile, second: ChangedFile) -> ChangedFile:
    """Git shows a file that became a link, or the reverse, as deleted and then added."""
    if (first.status, second.status) != ("deleted", "added"):
        raise _not_a_diff(f"It has {shortened(first.path, 120)} twice, as a series of commits would.")
    lines = "\n".join(filter(None, ((file.patch or "").partition("\n")[2] for file in (first, second))))
    removed, added = first.removed or 0, second.added or 0
    patch = f"@@ -{int(bool(removed))},{removed} +{int(bool(added))},{added} @@\n{lines}" if lines else ""
    kept = {"before": first.before, "old_mode": first.old_mode, "withheld": first.withheld or second.withheld}
    return second.model_copy(update={"status": "modified", "removed": removed, "patch": patch, **kept})


def _not_a_diff(problem: str) -> Invalid:
    return Invalid.at({"diff": f"{problem} {_HOW}"})
