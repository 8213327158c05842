import html
import re

import pytest

from tests.browser.scenes import small_plan
from workplans.web import history


def listed(response):
    return re.findall(r'id="row-(\w+)"', response.text)


@pytest.mark.parametrize(
    "query",
    ["q=invoice", "file=billing/", "agent=stranger", "person=ana", "status=executing", "q=TAX&since=2020-01-01"],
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
