import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.receivers import SECRET
from tests.support.states import everything_stored
from workplans.admin import display
from workplans.models import Agent, Identity, PersonalToken

MODELS = sorted(admin.site._registry, key=lambda model: model.__name__)
MANAGED = {"Agent", "Destination", "Membership", "Project", "AllowedPattern", "ProtectedPath", "User"}

every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.__name__)


def test_every_model_is_registered_and_on_the_home_page(site):
    assert set(apps.get_app_config("workplans").get_models()) <= set(MODELS)
    home = site.get("/admin/").text
    assert [model for model in MODELS if display.list_of(model) not in home] == [Identity]  # only with single sign-on


@every_model
def test_it_can_be_searched_and_filtered(model, site, fill):
    plan, url = fill(), display.list_of(model)
    page = site.get(url)
    assert 'id="searchbar"' in page.text
    assert page.context["cl"].result_list
    assert admin.site._registry[model].list_filter
    assert site.get(url, {"q": "zzzzzz"}).context["cl"].result_list == []
    assert site.get(url, {"q": plan.key}).status_code == 200
    for filter in page.context["cl"].filter_specs:
        for choice in filter.choices(page.context["cl"]):
            assert site.get(url + choice["query_string"]).status_code == 200


@every_model
def test_bad_addresses_are_no_crash(model, site, fill):
    fill()
    huge = "9" * 30
    tails = ["?q=%00", "?q=\"'%25_(*", "?p=0", f"?p={huge}", "?o=9.x", "?all=", f"?id__in={huge}", "?plan=x", "?no=1"]
    for tail in [*tails, f"?plan={huge}", "%00/change/", f"{huge}/change/", "1/history/", "?_facets=1"]:
        assert site.get(display.list_of(model) + tail).status_code < 500, tail


@every_model
def test_it_shows_text_as_text_and_no_secret(model, site, fill):
    fill()
    secrets = [SECRET, Agent.objects.get().token_digest, PersonalToken.objects.latest("pk").digest]
    secrets += User.objects.values_list("password", flat=True)
    page = display.page_of(model.objects.latest("pk"))
    for url in (display.list_of(model), page, page.replace("/change/", "/delete/")):
        response = site.get(url)
        assert response.status_code == 200 or url.endswith("/delete/")
        assert "<script>alert" not in response.text
        assert "\u202e" not in response.text, url
        assert not [secret for secret in secrets if secret in response.text]


@pytest.mark.parametrize(
    "url",
    [
        "workplans/destination/?url__startswith=json",
        "workplans/alert/?destination__url__startswith=json",
        "workplans/agent/?token_digest__gt=8",
        "workplans/event/?agent__token_digest__gt=8",
        "workplans/personaltoken/?digest__gt=8",
        "workplans/membership/?user__password__gt=a",
        "auth/user/?password__gt=a",
    ],
)
def test_a_secret_cannot_be_guessed_with_a_filter(url, site):
    assert site.get(f"/admin/{url}").status_code == 400


@pytest.mark.parametrize("model", [model for model in MODELS if model.__name__ not in MANAGED])
def test_records_are_read_only_even_for_a_superuser(model, site, fill):
    fill()
    row, before = model.objects.latest("pk"), everything_stored()
    url = display.list_of(model)
    for action in ("add/", f"{row.pk}/change/", f"{row.pk}/delete/"):
        assert site.post(url + action, {"post": "yes", "goal": "Other"}).status_code == 403
    site.post(url, {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"})
    assert everything_stored() == before
    assert model.objects.filter(pk=row.pk).exists()


@every_model
def test_queries_neither_count_nor_grow(model, site, fill):
    def queries():
        fill()
        with CaptureQueriesContext(connection) as ran:
            site.get(display.list_of(model))
            site.get(display.page_of(model.objects.latest("pk")))
        return [query["sql"] for query in ran]

    queries()  # fills Django's cache of content types
    few, more = queries(), queries()
    assert len(few) == len(more)
    assert not [sql for sql in more if re.search(r"COUNT\(|DISTINCT", sql)]
