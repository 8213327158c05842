import csv
import io
import json
import re

import pytest

from tests.support.callers import PLAN
from workplans.admin import inlines
from workplans.models import Event, Plan

PLANS, EVENTS = "/admin/workplans/plan/", "/admin/workplans/event/"


def follow(site, page, label):
    return site.get(re.search(rf'href="([^"]+)"[^>]*>(?:<[^>]+>)*{label}<', page.text)[1])


def listed(site, url, **params):
    return site.get(url, params).context["cl"].result_list


@pytest.mark.parametrize("file", ["limits.py", "api/limits.py", "unplanned.txt"])
def test_from_a_files_name_to_the_text_that_was_approved(file, site, agent, other_agent, reviewer):
    other_agent.submit({**PLAN, "steps": [{"description": "Elsewhere", "files": ["other.py"]}]})
    plan_id = agent.submit()
    reviewer.decide(plan_id, "approve", note="Keep the old flag.").ok()
    agent.gate("write_file", path="unplanned.txt")
    found = site.get(PLANS, {"q": file})
    [plan] = found.context["cl"].result_list
    assert (plan.key, "ana</bdi></a>" in found.text) == (plan_id, file != "unplanned.txt")
    assert "ana</bdi></a>" in site.get(PLANS).text
    page = follow(site, found, plan_id)
    for expected in ("Keep the old flag.", "Add the bucket", "asked to write unplanned.txt", "plan.submitted"):
        assert expected in page.text
    revision = follow(site, page, "Revision 1")
    assert PLAN["approach"] in revision.text
    assert "matches the approved hash" in revision.text
    plan.revisions.update(text="altered")
    assert "altered or removed since it was approved" in follow(site, page, "Revision 1").text


def test_a_file_under_a_planned_folder_leads_to_its_plan(site, agent, reviewer):
    reviewer.decide(agent.submit(), "approve").ok()
    agent.post("hook", {"event": "changed", "files": [{"path": "docs/guide.md"}]}).ok()
    agent.call("plan_complete", summary="Done.").ok()
    assert listed(site, PLANS, q="docs/guide.md") == [Plan.objects.get()]


def test_a_long_plan_shows_its_first_rows_and_links_to_the_rest(site, agent):
    agent.submit({**PLAN, "steps": [{"description": f"Part {number}."} for number in range(inlines.MOST_ROWS + 1)]})
    page = site.get(f"{PLANS}{Plan.objects.get().pk}/change/")
    assert page.text.count('class="field-verification_result"') == inlines.MOST_ROWS
    assert f"Part {inlines.MOST_ROWS}." in follow(site, page, "See them all").text


def test_paging_reaches_every_row(site, agent):
    for number in range(55):
        agent.call("todo_write", todos=[{"content": f"Item {number}", "status": "pending"}]).ok()
    first, second = (site.get(EVENTS, {"p": number}).context["cl"] for number in (1, 2))
    assert first.result_list + second.result_list == [*Event.objects.order_by("-pk")]
    assert "results" not in re.sub("<[^>]+>", "", site.get(EVENTS).text)  # they were not counted
    assert (first.previous_url, first.next_url, second.next_url) == (None, "?p=2", None)


def test_events_are_found_by_what_an_auditor_knows(site, agent, other_agent, reviewer):
    plan_id = agent.submit()
    reviewer.decide(plan_id, "approve", note="Mind the cache.").ok()
    other_agent.submit()
    approval = [Event.objects.get(action="plan.approved")]
    for params in ({"action": "plan.approved"}, {"person": "ana"}, {"q": "plan.approved"}, {"q": "mind cache"}):
        assert listed(site, EVENTS, **params) == approval
    assert listed(site, EVENTS, q=plan_id) == [*Event.objects.filter(plan__key=plan_id).order_by("-pk")]
    assert listed(site, EVENTS, q="stranger") == [*Event.objects.filter(agent__name="stranger").order_by("-pk")]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_the_export_is_an_action(format, site, agent, other_agent):
    def export(url, **form):
        response = site.post(url, {"action": f"export_{format}", "index": 0, **form})
        assert response.streaming
        assert response["Content-Disposition"].endswith(f'.{format}"')
        text = response.getvalue().decode()
        assert text.startswith("\ufeff") == (format == "csv")
        text = text.removeprefix("\ufeff")
        rows = csv.DictReader(io.StringIO(text)) if format == "csv" else map(json.loads, text.splitlines())
        return [int(row["id"]) for row in rows]

    agent.submit(goal="Needle")
    other_agent.submit()
    ids = [*Event.objects.order_by("pk").values_list("pk", flat=True)]
    of_plan = [*Event.objects.filter(plan__goal="Needle").order_by("pk").values_list("pk", flat=True)]
    assert export(EVENTS, _selected_action=ids[:2]) == ids[:2]
    assert export(EVENTS, _selected_action=ids[0], select_across=1) == ids
    assert export(f"{PLANS}?q=needle", _selected_action=1, select_across=1) == of_plan
    assert export(PLANS, _selected_action=Plan.objects.get(goal="Needle").pk) == of_plan
