"""Figures as Markdown. Each part prints its tables as it ends; the targets come together at the end."""

from collections.abc import Iterable, Sequence
from pathlib import Path

_HEADING = """# Benchmark results

`make bench ARGS=--write` writes this page. [Performance](performance.md) says how each figure is measured."""


class Report:
    def __init__(self) -> None:
        self._targets: list[Sequence[str]] = []
        self._printed: list[str] = []

    def ratio(self, work: str, ours: float, reference: str, theirs: float, at_most: float) -> None:
        """A target for one time in milliseconds, as a multiple of another."""
        ratio = ours / theirs
        measured = (work, ms(ours), f"{reference}: {ms(theirs)}", f"{ratio:.2f}x")
        self._targets.append((*measured, f"at most {at_most:g}x", _verdict(ratio <= at_most)))

    def condition(self, work: str, ours: str, reference: str, target: str, met: bool) -> None:
        self._targets.append((work, ours, reference, "", target, _verdict(met)))

    def summarise(self) -> None:
        if self._targets:
            self.table("Targets", ("Work", "Tidepool", "Reference", "Ratio", "Target", "Result"), self._targets)
            self._printed.insert(1, self._printed.pop())  # on the page they come first, after the machine

    def write(self, page: Path) -> None:
        page.write_text("\n\n".join([_HEADING, *self._printed]) + "\n")

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        self.note(f"## {title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))

    def note(self, text: str) -> None:
        self._printed.append(text)
        print(text, end="\n\n", flush=True)


def ms(value: float) -> str:
    return f"{figure(value)} ms"


def figure(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def _verdict(met: bool) -> str:
    return "met" if met else "**missed**"
