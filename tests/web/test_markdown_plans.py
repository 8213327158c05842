from dataclasses import replace

from workplans.markdown.reader import read_plan
from workplans.plans import content
from workplans.web.plan import document

PLAN = "# Limits\n\nA quokka.\n\n1. Add the bucket\n2. Test the bucket\n\n## Risks\n\n- Clock drift\n"


def test_an_update_has_the_steps_and_risks_but_does_not_render_the_text(browser, agent, monkeypatch):
    key = agent.submit(PLAN)
    monkeypatch.delattr(document, "render_plan")
    update = browser.get(f"/plans/{key}/?seen=1", headers={"HX-Request": "true"}).text
    assert 'id="step-2"' in update and "Clock drift" in update and "quokka" not in update


def test_stored_steps_that_the_reader_would_not_find_are_listed(browser, agent, monkeypatch):
    read = read_plan(PLAN)
    monkeypatch.setattr(content, "read_plan", lambda _: replace(read, steps=read.steps[1:]))
    page = browser.get(f"/plans/{agent.submit(PLAN)}/").text
    assert 'id="steps"' in page and "md-step" not in page and page.count('id="step-1"') == 1


def test_the_source_view_has_the_steps_too(browser, agent):
    page = browser.get(f"/plans/{agent.submit(PLAN)}/?view=source").text
    assert page.index('class="source"') < page.index('id="step-1"') < page.index('id="step-2"')
