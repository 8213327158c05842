import csv
import hashlib
import io
import json
import re
import tracemalloc
from pathlib import Path

import pytest

from tests.support.cast import new_person
from tests.support.operating import OPERATOR, tidepool
from workplans.audit import export
from workplans.audit.chains import Verification
from workplans.events.log import record
from workplans.models import Event
from workplans.support.database import writing

AWKWARD = '=HYPERLINK("x")\r\n,"\x1b[2J\u202e\u2028\x85 شکریہ'


def exported(format="jsonl"):
    text = tidepool("audit", "export", "--format", format).stdout_bytes.decode()
    return [*csv.DictReader(io.StringIO(text))] if format == "csv" else [json.loads(line) for line in text.splitlines()]


def test_an_approval_outlives_its_persons_account(worked):
    tidepool("user", "disable", "ana")
    [approval] = [event for event in exported() if event["action"] == "plan.approved"]
    assert {name: approval[name] for name in ("actor", "actor_kind", "via", "revision", "agent", "plan")} == {
        "actor": "ana",
        "actor_kind": "person",
        "via": "api",
        "revision": 1,
        "agent": "builder",
        "plan": worked.key,
    }
    assert approval["at"] == worked.events.get(action="plan.approved").at.isoformat(timespec="microseconds")
    assert approval["detail"]["note"] == "Keep the old flag."
    assert "api/limits.py" in approval["approved_text"]
    assert hashlib.sha256(approval["approved_text"].encode()).hexdigest() == approval["detail"]["content_hash"]


def test_both_formats_hold_every_event_oldest_first(worked):
    hashes = [*Event.objects.order_by("pk").values_list("hash", flat=True)]
    assert [event["hash"] for event in exported()] == [event["hash"] for event in exported("csv")] == hashes


def test_the_documented_script_checks_an_export_without_tidepool(agent, reviewer, tmp_path, monkeypatch):
    reviewer.decide(agent.submit(goal=AWKWARD), "approve", note=AWKWARD).ok()
    [script] = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/audit.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    whole = tidepool("audit", "export").stdout_bytes
    Path("record.jsonl").write_bytes(whole)
    exec(script, {})
    Path("record.jsonl").write_bytes(whole.replace(b'"ana"', b'"vik"'))
    with pytest.raises(AssertionError):
        exec(script, {})


@pytest.mark.parametrize("name", ["@cmd", "-2+3", "+sum"])
def test_text_stays_text(name, agent):
    new_person(name).decide(agent.submit(goal=AWKWARD), "reject", note=AWKWARD).ok()
    assert exported()[-1]["detail"]["note"] == AWKWARD
    assert exported("csv")[-1]["actor"] == f"'{name}"
    assert not [cell for row in exported("csv") for cell in row.values() if cell.startswith(tuple("=+-@\t\r"))]
    for format in ("jsonl", "csv"):
        assert not re.search("[\x1b\u202e\u2028\x85]", tidepool("audit", "export", "--format", format).stdout)


def test_a_spreadsheet_that_splits_at_semicolons_finds_no_formula(agent):
    agent.call("plan_enter", goal="a;=1+1; @b; c").ok()
    assert json.loads(exported("csv")[-1]["detail"])["goal"] == "a;'=1+1;' @b; c"


@pytest.mark.parametrize(
    "read", [lambda: export.lines(Event.objects.all(), "jsonl"), lambda: Verification().problems()]
)
def test_memory_does_not_grow_with_the_record(read, db):
    def peak_after(more):
        with writing(None):
            for _ in range(more):
                record(OPERATOR, "test.padded", None, text="x" * 2000)
        tracemalloc.start()
        try:
            assert sum(1 for _ in read()) in (0, Event.objects.count())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small = peak_after(600)
    assert peak_after(2400) < 1.3 * small
