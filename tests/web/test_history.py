import html
import re
from datetime import UTC, datetime

import pytest

from tests.browser.scenes import small_plan
from tests.support.cast import new_agent, new_person
from workplans.models import Plan
from workplans.web import history


def listed(response):
    return re.findall(r'id="row-(\w+)"', response.text)


@pytest.mark.parametrize(
    "query",
    [
        "q=invoice",
        "file=billing/",
        "agent=stranger",
        "person=ana",
        "status=executing",
        "q=TAX&since=2020-01-01",
        "agent=Stranger",
        "person=ANA",
        "status=Executing",
    ],
)
def test_each_filter_narrows_the_list(browser, key, other_agent, reviewer, query):
    wanted = other_agent.submit(small_plan("Round the tax.", ("Round it", "billing/tax.py")), "Mend invoices")
    reviewer.decide(wanted, "approve").ok()
    assert listed(browser.get("/history/")) == [wanted, key]
    assert listed(browser.get(f"/history/?{query}")) == [wanted]
    assert "No plan matches" in browser.get(f"/history/?{query}&until=2020-01-01").text


def test_pages_keep_their_filters_and_miss_nothing(browser, agent, monkeypatch):
    monkeypatch.setattr(history, "_PAGE", 2)
    agent.submit(goal="Unrelated", session="other")
    keys = [agent.submit(goal="Wanted", session=str(number)) for number in range(3)]
    first = browser.get("/history/?q=wanted")
    second = browser.get("/history/" + html.unescape(re.search(r'rel="next"\s+href="([^"]+)"', first.text)[1]))
    assert listed(first) + listed(second) == keys[::-1] and 'rel="next"' not in second.text


@pytest.mark.parametrize("query", ["since=soon", "status=lost", "before=x", f"before={10**30}", "q=%00"])
def test_a_bad_filter_is_named(browser, key, query):
    response = browser.get(f"/history/?{query}")
    assert response.status_code == 400 and 'role="alert"' in response.text and not listed(response)


@pytest.mark.parametrize(
    ("zone", "day"), [("Asia/Calcutta", 2), ("America/Los_Angeles", 1), ("../nowhere", 1), ("Asia", 1), ("", 1)]
)
def test_dates_are_the_readers_own(browser, key, zone, day):
    Plan.objects.update(created_at=datetime(2025, 3, 1, 20, tzinfo=UTC))
    browser.cookies["tidepool_zone"] = zone
    days = [each for each in (1, 2) if listed(browser.get(f"/history/?since=2025-03-0{each}&until=2025-03-0{each}"))]
    assert days == [day] and f">{day} Mar 2025<" in browser.get("/history/").text
    assert listed(browser.get("/history/?since=0001-01-01&until=9999-12-31")) == [key]


def offered(response, name):
    options = re.search(rf'<select[^>]* name="{name}">(.*?)</select>', response.text, re.DOTALL)[1]
    return re.findall(r'<option value="([^"]+)"', options), re.findall(r'value="([^"]+)"\s+selected', options)


def test_the_lists_offer_only_whom_the_reader_may_see(browser, browser_of, key, viewer, outsider, admin):
    new_agent("hidden", project="elsewhere")
    leaver = new_person("Lea")
    leaver.decide(key, "approve").ok()
    leaver.user.memberships.all().delete()
    page = browser.get("/history/?agent=BUILDER&person=lea")
    assert offered(page, "agent") == (["builder"], ["builder"])
    assert offered(page, "person") == (["ana", "Lea", "vik"], ["Lea"])
    assert offered(browser_of(admin).get("/history/"), "person")[0] == ["ana", "Lea", "omar", "root", "vik"]
    assert offered(browser.get("/history/?agent=HIDDEN"), "agent") == (["builder", "HIDDEN"], ["HIDDEN"])
