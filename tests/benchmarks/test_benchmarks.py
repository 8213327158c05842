"""That the benchmark is fair and still runs. No test here depends on how fast anything is."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import inputs
from benchmarks.report import Report
from benchmarks.run import Run
from benchmarks.timing import Probe, WorkNotDone, medians


def test_contenders_take_turns_and_get_as_many_samples():
    calls = []
    probes = {name: Probe(lambda _, name=name: calls.append(name), lambda _: True) for name in "ab"}
    medians(probes, 20, burst=2, warm_up=0)
    assert len(calls) == 40
    assert all(sorted(calls[start : start + 4]) == list("aabb") for start in range(0, 40, 4))


def test_a_call_that_did_not_do_its_work_gives_no_figure():
    with pytest.raises(WorkNotDone, match="refused"):
        medians({"a": Probe(lambda _: "refused", lambda answer: answer == "done")}, 5)


def test_a_ratio_past_its_target_is_missed(capsys):
    report = Report()
    report.ratio("At the limit", 1, "peer", 2, 0.5)
    report.ratio("Past it", 1.01, "peer", 2, 0.5)
    report.summarise()
    assert [line.split("|")[-2].strip() for line in capsys.readouterr().out.strip().splitlines()[-2:]] == [
        "met",
        "**missed**",
    ]


def test_the_page_of_results_has_the_targets_first(tmp_path):
    page, report = tmp_path / "page.md", Report()
    report.note("The machine.")
    report.note("A part.")
    report.ratio("Work", 1, "peer", 2, 0.5)
    report.summarise()
    report.write(page)
    assert "\n\nThe machine.\n\n## Targets\n" in page.read_text()
    assert page.read_text().endswith("| met |\n\nA part.\n")


def test_inputs_depend_only_on_their_seed():
    assert inputs.plan(20, seed=1) == inputs.plan(20, seed=1) != inputs.plan(20, seed=2)


@pytest.mark.slow
def test_a_copied_history_has_whole_plans_that_can_be_found(tmp_path):
    with Run(tmp_path, quick=True, database_url=None, on_postgres=False).server(plans=300) as server:
        assert server.accounts["plans"] == 300
        assert server.accounts["events"] >= 3000
        copy, *_, original = server.reviewer().api("plans?q=ticket001")["results"]
        assert copy["id"] != original["id"]
        assert [copy[name] for name in ("steps", "files", "decision")] == [
            original[name] for name in ("steps", "files", "decision")
        ]


@pytest.mark.slow
def test_parts_run_by_name_and_print_their_targets():
    command = [sys.executable, "-m", "benchmarks", "floors", "gate", "--quick"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    targets = [line.split("|")[5].strip() for line in printed.splitlines() if "| at most" in line]
    assert targets == ["at most 1.25x", "at most 5x"]
