"""The index's two tables. `TABLE` is an FTS5 table on SQLite and has pg_trgm indexes on PostgreSQL.

It has a row for each plan, whose columns `words`, `files` and `tags` are searched for parts of their text.
`_GLOBS` has each glob once, however many plans name it, so that those which cover a path are quickly found.
"""

import hashlib
import re
from base64 import b32encode
from collections.abc import Iterable
from typing import Literal, NamedTuple, cast

from django.db import connection
from django.db.models import Q, QuerySet

from workplans.models import Plan
from workplans.plans.search.words import folded
from workplans.support import database
from workplans.support.paths import fixed_part, path_key

TABLE = "workplans_search"
_GLOBS = "workplans_search_glob"
_SAMPLE, _COMMON = 64, 3


class Entry(NamedTuple):
    """What the index holds of one plan."""

    words: str
    files: str
    tags: list[str]
    globs: list[str]


def tag(kind: Literal["agent", "person", "root", "path", "folder", "glob"], value: object) -> str:
    """Stands for a value that must match whole. A hash shares few trigrams with others, which keeps it quick."""
    return b32encode(hashlib.sha256(f"{kind} {value}".encode()).digest()).decode().lower()[:9]


def store(plan_id: int, entry: Entry) -> None:
    database.execute(f"DELETE FROM {TABLE} WHERE rowid = %s", [plan_id])
    database.execute(
        f"INSERT INTO {TABLE} (rowid, words, files, tags) VALUES (%s, %s, %s, %s)",
        [plan_id, entry.words, entry.files, " ".join(entry.tags)],
    )
    # A glob is kept under the first plan that named it, and goes only if it is struck out of that plan.
    add_glob = (
        f"INSERT INTO {_GLOBS} (folder_key, pattern_key, pattern, plan_id) VALUES (%s, %s, %s, %s)"
        " ON CONFLICT DO NOTHING"
    )
    with connection.cursor() as cursor:
        cursor.executemany(add_glob, [(*_glob_row(glob), plan_id) for glob in sorted(entry.globs)])


def forget_globs(plan_id: int) -> None:
    database.execute(f"DELETE FROM {_GLOBS} WHERE plan_id = %s", [plan_id])


def holds(plan_id: int, entry: Entry) -> bool:
    """Whether the index has this entry. The order of its parts is ignored, since the database may give rows in any."""
    stored = database.rows(f"SELECT words, files, tags FROM {TABLE} WHERE rowid = %s", [plan_id])
    if len(stored) != 1 or not all(isinstance(text, str) for text in stored[0]):
        return False
    [(words, files, tags)] = stored
    has_glob = f"SELECT 1 FROM {_GLOBS} WHERE folder_key = %s AND pattern_key = %s AND pattern = %s"
    return (
        _parts(words) == _parts(entry.words)
        and _parts(files) == _parts(entry.files)
        and set(tags.split()) == set(entry.tags)
        and all(database.rows(has_glob, _glob_row(glob)) for glob in entry.globs)
    )


def _parts(text: str) -> set[str]:
    """Its lines, and the short words after them."""
    return {part.strip() for part in re.split("\n|  ", text)}


def _glob_row(glob: str) -> tuple[str, str, str]:
    return path_key(folded(fixed_part(glob))), path_key(glob), glob


def clear() -> None:
    for table in (TABLE, _GLOBS):
        database.execute(f"DELETE FROM {table}")


def globs_starting_in(folders: Iterable[str]) -> list[str]:
    keys = [path_key(folder) for folder in folders]
    found = database.rows(f"SELECT pattern FROM {_GLOBS} WHERE folder_key IN ({', '.join(['%s'] * len(keys))})", keys)
    return [pattern for (pattern,) in found]


def matching(plans: QuerySet[Plan], wanted: Q) -> QuerySet[Plan]:
    """Newest first. In `wanted`, `Q(words="abc")` means that the column has that text in it."""
    params: list[str] = []
    if connection.vendor == "sqlite":
        where, params = f"{TABLE} MATCH %s", [_as_match(wanted)]
    else:
        # PostgreSQL keeps no statistics of long texts, and can only guess whether the index helps. So a sample decides.
        like = _as_like(wanted, params)
        where = f"CASE WHEN {like} THEN TRUE ELSE FALSE END"  # no index serves this, so it reads newest first
        if not _is_common(where, params):
            listed = f"workplans_plan.id = ANY(ARRAY(SELECT rowid FROM {TABLE} WHERE {like}))"
            return plans.extra(where=[listed], params=params).order_by("-pk")
    # A join in the index's own order stops at the end of the page; a subquery would list every match first.
    joined = f"{TABLE}.rowid = workplans_plan.id"
    return plans.extra(tables=[TABLE], where=[where, joined], params=params, order_by=[f"-{TABLE}.rowid"])


def _is_common(where: str, params: list[str]) -> bool:
    """Whether several match among plans that are spread evenly over the history."""
    spread = f"SELECT n * (SELECT max(rowid) FROM {TABLE}) / {_SAMPLE} FROM generate_series(1, {_SAMPLE}) n"
    [(count,)] = database.rows(f"SELECT count(*) FROM {TABLE} WHERE rowid = ANY(ARRAY({spread})) AND {where}", params)
    return bool(count >= _COMMON)


def _as_match(wanted: object) -> str:
    if isinstance(wanted, Q):
        return f"({f' {wanted.connector} '.join(map(_as_match, wanted.children))})"
    column, text = cast(tuple[str, str], wanted)
    return '{}:"{}"'.format(column, text.replace('"', '""'))


def _as_like(wanted: object, params: list[str]) -> str:
    if isinstance(wanted, Q):
        return f"({f' {wanted.connector} '.join(_as_like(child, params) for child in wanted.children)})"
    column, text = cast(tuple[str, str], wanted)
    params.append(f"%{connection.ops.prep_for_like_query(text)}%")
    return f"{TABLE}.{column} LIKE %s"
