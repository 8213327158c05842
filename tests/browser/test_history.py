from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.browser.tabs import press, signed_in


# These are 26 hours apart, so at any time one of them has another date than UTC.
@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_a_day_is_the_browsers_own_from_the_first_page_on(zone, new_context, server, live_agent, live_reviewer):
    key = live_agent.submit()
    started = datetime.fromisoformat(live_reviewer.get(f"plans/{key}")["created_at"]).astimezone(ZoneInfo(zone))
    page = signed_in(new_context(base_url=server.url, timezone_id=zone), server, live_reviewer.name).new_page()
    page.goto(f"/history/?since={started.date()}&until={started.date()}", wait_until="commit")
    expect(page.locator(f'#row-{key} time[title$="{started:%Z}"]')).to_be_visible()

    page.get_by_label("Agent", exact=True).select_option(live_agent.name)
    page.get_by_label("Person").select_option(live_reviewer.name)
    press(page, "Search")
    expect(page.get_by_text("No plan matches")).to_be_visible()
    expect(page.get_by_label("Person")).to_have_value(live_reviewer.name)
