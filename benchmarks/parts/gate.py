"""The gate with a shell command to parse, alone and under 32 writers, beside a bare DRF view."""

from benchmarks import load, probes
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import queries
from benchmarks.timing import medians, percentile, require

_WRITERS = 32
_GATE, _REFERENCE = "Gate", "DRF view with two queries"


def measure(run: Run) -> None:
    with run.server(agents=_WRITERS + 1) as server:
        http = server.agent(_WRITERS)
        http.call("plan_enter", goal="Hold the writes")
        contenders = {
            _GATE: probes.gate(http),
            _REFERENCE: probes.gate(http, "/benchmark/reference/"),
            "The same view, without middleware as the API is": probes.gate(http, "/api/v1/benchmark/reference/"),
        }
        alone = medians(contenders, run.size(1000, 100), warm_up=20)
        counts = {name: queries(http, probe) for name, probe in contenders.items()}
        require(counts[_REFERENCE] == 2, counts)
        writers = [(writer, [load.todo_write(writer)]) for writer in map(server.agent, range(_WRITERS))]
        # The kernel shares connections out unevenly, so the gate is asked on several.
        askers = {number: probes.gate(server.agent(_WRITERS)) for number in range(8)}
        with load.in_background(writers) as writes:
            busy = percentile([*medians(askers, run.size(100, 15), warm_up=10).values()], 50)
    run.report.ratio("Gate, with a shell command to parse", alone[_GATE], _REFERENCE, alone[_REFERENCE], 1.25)
    run.report.ratio("The same under 32 writers", busy, "that view on an idle server", alone[_REFERENCE], 5)
    rows = [
        *([name, ms(time), str(counts[name])] for name, time in alone.items()),
        ["Gate under 32 writers", ms(busy), ""],
        ["Those writers, median", ms(percentile(writes, 50)), ""],
        ["Those writers, 99th percentile", ms(percentile(writes, 99)), ""],
    ]
    run.report.table("The gate", ["Request", "Time", "Queries"], rows)
