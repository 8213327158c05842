import pytest
from django.conf import settings


@pytest.mark.parametrize("path", ["/", "/live/"])
def test_a_late_request_from_another_tab_does_not_undo_signing_in(browser, path):
    old_key = browser.session.session_key
    browser.session.cycle_key()
    assert browser.cookies[settings.SESSION_COOKIE_NAME].value == old_key
    late = browser.get(path, headers={"HX-Request": "true"})
    assert late.status_code == 401
    assert settings.SESSION_COOKIE_NAME not in late.cookies


def test_signing_out_deletes_it(browser):
    assert browser.post("/logout/").cookies[settings.SESSION_COOKIE_NAME]["max-age"] == 0
