"""What a plan's lists of files mean to a reviewer."""

from collections.abc import Iterable

from workplans.plans.content import Content, listed_files, named_files
from workplans.support.paths import Workspace, is_absolute, normalised


def described_tests(content: Content) -> list[str]:
    return [test for test in content["tests_to_write"] if " " in test.strip()]


def named(content: Content) -> dict[str, str]:
    """Each path with its kind, less the described tests."""
    sentences = {normalised(test.strip()) for test in described_tests(content)}
    return {path: kind.value for path, kind in named_files(content).items() if path not in sentences}


def as_listed(content: Content) -> list[tuple[str, str]]:
    """The same, but a folder keeps its slash."""
    kinds = named(content)
    return [(path, kinds[plain]) for path in listed_files(content) if (plain := normalised(path)) in kinds]


def sweeping(paths: Iterable[str], root: str) -> list[str]:
    """Those that stand for the whole project, or lie outside it."""
    at_root = Workspace(root)

    def reaches_far(path: str) -> bool:
        place = at_root.locate_named(path)
        outside = place.partition("/")[0] in ("..", "~") or bool(root and is_absolute(place))
        return outside or place == "." or not place.strip("*/")

    return [path for path in paths if reaches_far(path)]
