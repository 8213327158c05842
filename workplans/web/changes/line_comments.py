"""Reads the comments on lines that a page sends. The file may have changed since one was begun."""

from typing import Literal

from django.http import HttpRequest
from pydantic import ValidationError

from workplans.delivery import diff
from workplans.models import Plan
from workplans.support import patches
from workplans.support.arguments import Arguments, Number
from workplans.support.errors import Invalid
from workplans.web.changes.lines import fingerprint


class Draft(Arguments):
    text: str
    path: str
    line: Number
    side: Literal["new", "old"]
    print: str
    quote: str = ""


def drafts(request: HttpRequest, plan: Plan) -> list[dict[str, object]]:
    try:
        sent = [Draft.model_validate_json(draft) for draft in request.POST.getlist("line_comment")]
    except ValidationError:
        raise Invalid(
            "A comment on the code could not be read. Copy its text, discard it and write it again."
        ) from None
    files = {file.path: file for file in diff.of(plan).files} if sent else {}
    return [_placed(draft, files.get(draft.path)) for draft in sent]


def _placed(draft: Draft, file: diff.File | None) -> dict[str, object]:
    """On the nearest line that has the text which its writer saw. If none has, the comment only quotes that text."""
    if file is None and not draft.quote.strip():
        return {"text": draft.text, "quote": draft.path}
    is_old = draft.side == "old"
    alike = [
        old if is_old else new
        for sign, old, new, text in patches.rows((file and file.patch) or "")
        if sign in ("-" if is_old else " +") and fingerprint(text) == draft.print
    ]
    if not alike:
        return {"text": draft.text, "path": draft.path, "quote": draft.quote}
    line = min(alike, key=lambda number: abs(number - draft.line))
    return {"text": draft.text, "path": draft.path, "line": line, "side": draft.side}
