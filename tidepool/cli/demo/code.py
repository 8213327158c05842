"""The code that the demo's agent writes, as a hook would report it."""

import hashlib
import tomllib
from difflib import unified_diff
from functools import cache
from importlib import resources

from tidepool.client.api import Json

SKIPPED_TEST = "tests/test_metrics.py"


def paths() -> list[str]:
    return list(_files())


def written(path: str) -> Json:
    return reported(path, *_texts(path))


def reworked(comments: list[Json]) -> list[Json]:
    """A script can't understand a review. It mends the test that it skipped, and notes each comment above its line."""
    files = []
    for path in sorted({SKIPPED_TEST, *(comment["path"] for comment in comments)} & _files().keys()):
        before, after = _texts(path)
        lines = []
        for line in after.splitlines():
            indent = line[: len(line) - len(line.lstrip())]
            about = [one for one in comments if one["path"] == path and one["quote"] == line and path.endswith(".py")]
            if "mark.skip" not in line:
                lines += [*(f"{indent}# TODO: {' '.join(one['text'].split())}" for one in about), line]
        text = "\n".join(lines).replace('["requests"]', '["requests", "refusals"]')
        files.append(reported(path, before, f"{text}\n"))
    return files


def reported(path: str, before: str | None, after: str | None) -> Json:
    old, new = ([f"{line}\n" for line in (text or "").split("\n")[:-1]] for text in (before, after))
    return {
        "path": path,
        "status": "added" if before is None else "deleted" if after is None else "modified",
        "before": _blob_id(before),
        "after": _blob_id(after),
        "patch": "".join(list(unified_diff(old, new))[2:]),
    }


def _texts(path: str) -> tuple[str | None, str]:
    text, is_new = _files()[path]
    if is_new:
        return None, text
    rows = text.splitlines()
    before, after = ("".join(f"{row[1:]}\n" for row in rows if row[:1] != sign) for sign in "+-")
    return before, after


@cache
def _files() -> dict[str, tuple[str, bool]]:
    tables = tomllib.loads(resources.files("tidepool.cli.demo").joinpath("code.toml").read_text(encoding="utf-8"))
    return {path: (text, kind == "new") for kind, files in tables.items() for path, text in files.items()}


def _blob_id(text: str | None) -> str:
    if text is None:
        return ""
    content = text.encode()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
