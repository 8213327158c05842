"""Which step comes next. The agent is told it, and the page marks it."""

from collections.abc import Collection, Mapping


def next_step(open_steps: Mapping[int, list[int]], undecided: Collection[int | None]) -> int | None:
    """The first that waits on no other and on no modification. `open_steps` gives each one's dependencies."""
    for number, depends_on in open_steps.items():
        if number not in undecided and open_steps.keys().isdisjoint(depends_on):
            return number
    return None
