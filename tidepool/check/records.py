"""Asking the server what plans did to a branch's files, and keeping what is about this repository."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple, cast

from tidepool.check.branch import Branch
from tidepool.check.texts import patched
from tidepool.client.api import Client
from tidepool.hooks.changes.git import readable_name
from tidepool.protocol import limits
from tidepool.protocol.acceptance import ChangeRecord, PlanRecord, Records

_REQUEST_CHARACTERS = limits.BODY_BYTES // 8  # one may take six bytes in JSON


class Change(NamedTuple):
    """One plan's change to one file. An empty id stands for no file."""

    plan: str
    state: str
    unmet: str
    source: str  # the path before, which differs for a rename
    path: str
    before: str
    after: str
    mode: str  # empty if it is left as it was
    is_known: bool  # if not, all that is known is that the file changed


class Recorded:
    def __init__(self, client: Client, project: str, branch: Branch) -> None:
        self._client, self._branch, self.project = client, branch, project
        self.plans: dict[str, PlanRecord] = {}
        self.protected: set[str] | None = None
        self.naming: defaultdict[str, set[str]] = defaultdict(set)  # by path, the plans that name it
        self.changes: dict[tuple[str, str], Change] = {}  # by plan and path, the oldest first
        self.texts: dict[str, bytes] = {}  # what the diffs that agents sent lead to
        self._paths: dict[str, str] = {}  # by the server's name

    def ask(self, paths: Collection[str]) -> None:
        names = []
        # Two spellings may share a name there. The plans are then taken to be about the one that is spelled like it.
        for path in sorted(paths, key=lambda path: _name(path) != path):
            if self._paths.setdefault(_name(path), path) == path:
                names.append(_name(path))
        twins = {path: _name(path) for path in paths if self._paths[_name(path)] != path}
        for some in _in_requests(names):
            answer = self._client.post("check", {"project": self.project, "paths": some})
            if not answer.keys() >= Records.__required_keys__:
                raise self._client.not_tidepool(200)
            self._take(cast(Records, answer))
        if self.protected:
            self.protected |= {path for path, name in twins.items() if self._paths[name] in self.protected}

    def _take(self, answer: Records) -> None:
        self.project = answer["project"]
        if answer["protected"] is not None:
            self.protected = {*(self.protected or ()), *map(self._path, answer["protected"])}
        here = self._branch.find((commit for plan in answer["plans"] for commit in plan["repositories"]), "commit")
        for plan in answer["plans"]:
            if not plan["repositories"] or any(commit in here for commit in plan["repositories"]):
                self.plans[plan["id"]] = plan
                for name in plan["names"]:
                    self.naming[self._path(name)].add(plan["id"])
        records = [each for each in answer["changes"] if each["plan"] in self.plans]
        records = [each for each in records if not each["repository"] or each["repository"] in here]
        self._identify([each for each in records if each["status"] and not each["repository"]])
        for change in map(self._change, records):
            self.changes[change.plan, change.path] = change

    def _identify(self, records: list[ChangeRecord]) -> None:
        """In a diff that an agent sent, ids are cut short or left out. Put in those that its lines lead to."""
        branch = self._branch
        whole = branch.find((each[side] for each in records for side in ("before", "after")), "blob")
        in_base = branch.unchanged(self._source(each) for each in records if each["hunks"] is not None)
        texts = branch.texts([*whole.values(), *(entry[7:] for entry in in_base.values())]) | self.texts
        for record in records:
            before, after = (whole.get(record[side], record[side]) for side in ("before", "after"))
            if record["hunks"] is not None:
                if record["status"] == "added":
                    before = ""
                elif before not in texts:
                    made = (each for each in self.texts if before and each.startswith(before))
                    before = next(made, in_base[self._source(record)][7:])
                old = texts.get(before) if before else b""
                text = None if old is None else patched(old, record["hunks"])
                if not record["hunks"] and record["status"] in ("renamed", "modified"):
                    after = before
                elif text is None or (text and record["status"] == "deleted"):
                    record["status"] = ""
                else:
                    after = branch.id_of(text)
                    texts[after] = self.texts[after] = text
            record["before"], record["after"] = before, after

    def _change(self, record: ChangeRecord) -> Change:
        is_added = record["status"] == "added"
        return Change(
            record["plan"],
            record["state"],
            record["unmet"],
            self._source(record),
            self._path(record["path"]),
            before="" if is_added else record["before"],
            after="" if record["status"] == "deleted" else record["after"],
            mode=(record["mode"] or "100644") if is_added else record["old_mode"] and record["mode"],
            is_known=bool(record["status"] and (is_added or record["before"])),
        )

    def _source(self, record: ChangeRecord) -> str:
        return self._path(record["old_path"] or record["path"])

    def _path(self, name: str) -> str:
        return self._paths.get(name, name)


def _name(path: str) -> str:
    """As the hook sends it, and the server stores it."""
    return unicodedata.normalize("NFC", readable_name(path))


def _in_requests(names: list[str]) -> Iterator[list[str]]:
    """At least one, so that a wrong token or project is never passed over."""
    some: list[str] = []
    size = 0
    for name in names:
        if size + len(name) > _REQUEST_CHARACTERS or len(some) == limits.PLAN_FILES:
            yield some
            some, size = [], 0
        some.append(name)
        size += len(name)
    yield some
