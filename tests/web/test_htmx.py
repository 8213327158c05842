"""One address answers with a page or, for htmx, with a part of it."""

import pytest
from django.test import Client

HTMX = {"HX-Request": "true"}


@pytest.mark.parametrize(("path", "status"), [("/history/", 200), ("/plans/missing/", 404)])
def test_caches_are_told_that_htmx_gets_another_answer(browser, path, status):
    page, part = browser.get(path), browser.get(path, headers=HTMX)
    assert "<html" in page.text and "<html" not in part.text
    for response in (page, part):
        assert response.status_code == status
        assert "HX-Request" in response["Vary"]


def test_an_expired_form_is_explained_to_htmx_in_plain_text(db):
    response = Client(enforce_csrf_checks=True).post("/account/tokens/", headers=HTMX)
    assert response.status_code == 403
    assert response.text.startswith("This form has expired")
