"""Taking samples so that noise falls on every contender alike."""

import gc
import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

KeyT = TypeVar("KeyT")

_FEWEST_SAMPLES = 5


class WorkNotDone(Exception):
    """A timed call didn't do what it is timed for."""


@dataclass
class Probe:
    """Only `run` is timed. It is given what `prepare` returns, and `check` is given what it returns."""

    run: Callable[[Any], Any]
    check: Callable[[Any], object]
    prepare: Callable[[], Any] = lambda: None

    def sample(self) -> float:
        prepared = self.prepare()
        started = time.perf_counter()
        result = self.run(prepared)
        elapsed = time.perf_counter() - started
        require(self.check(result), result)
        return elapsed * 1000


def require(holds: object, evidence: object) -> None:
    if not holds:
        raise WorkNotDone(repr(evidence)[:1000])


def medians(
    probes: Mapping[KeyT, Probe], samples: int, *, burst: int = 5, warm_up: int = 3, seconds: float = 6
) -> dict[KeyT, float]:
    """In milliseconds. Probes take turns in a seeded random order, `burst` calls at a time.

    A slow one drops out once it has spent `seconds`, if it has a few samples.
    """
    order, shuffler = list(probes), random.Random(0)
    taken: dict[KeyT, list[float]] = {key: [] for key in probes}
    for probe in probes.values():
        for _ in range(warm_up):
            probe.sample()
    gc.disable()  # or the benchmark's own garbage would be collected on a contender's time
    try:
        for _ in range(max(samples // burst, 1)):
            shuffler.shuffle(order)
            for key in order:
                if len(taken[key]) < _FEWEST_SAMPLES or sum(taken[key]) < seconds * 1000:
                    taken[key] += [probes[key].sample() for _ in range(burst)]
    finally:
        gc.enable()
    return {key: statistics.median(times) for key, times in taken.items()}


def percentile(times: Sequence[float], percent: int) -> float:
    return sorted(times)[len(times) * percent // 100]
