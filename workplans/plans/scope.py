"""A scope of paths binds an agent's reads while it plans. Any other scope is advice."""

import re

from workplans.support.paths import normalised


def scope_paths(scope: str) -> list[str]:
    """The paths of an enforced scope; none for advice."""
    parts = [part for part in scope.split(",") if part.strip()]
    if all("/" in part or "*" in part for part in parts):
        # `src/*` covers all that is in `src`, so that folder may be listed and searched.
        return [re.sub(r"(/\*\*)?/\*$", "", normalised(part.strip())) or "/" for part in parts]
    return []


def explained(scope: str) -> str:
    if scope_paths(scope):
        return "The scope is enforced: while you plan, read tools are refused paths outside it."
    return "The scope is advice only, because not every comma-separated part of it has a / or a *."
