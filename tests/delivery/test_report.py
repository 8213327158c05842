"""What the report says of files and steps, on the page, in the download and in the API."""

import html
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.delivering import ROOT, edit, plan_of, restored
from workplans.delivery import report


def checked(work):
    work.run("pytest")
    work.finish()
    return work.exceptions


def test_work_as_approved_has_no_exceptions(start, browser):
    work = start(("a.py", "pytest"))
    work.change(edit("a.py"))
    assert checked(work) == []
    assert "No exceptions" in browser.get(f"/plans/{work.id}/").text
    assert "## Exceptions\n\nNone." in work.markdown


def test_a_write_that_a_hooked_client_only_asked_for_is_nothing(agent, start):
    work = start(("a.py", "pytest"))
    call = {"tool": "Write", "input": {"file_path": "b.py"}, "session": "one", "cwd": ROOT, "client": "claude"}
    assert agent.post("gate", call)["allow"]
    assert work.unplanned() == {}


def test_an_agent_that_only_asks_the_gate_asked_to_write(agent, start):
    work = start(("a.py", ""), hooked=False)
    agent.gate("write_file", "one", path="b.py")
    said = "The agent asked to write b.py, and the plan does not name it."
    assert (work.plan.deviations.get().description, f"Unplanned file: {said}" in work.exceptions) == (said, True)
    work.report("wrote", paths=["b.py"], client="", verdict="passed")
    assert "Unplanned file: b.py was written, and the plan does not name it." in work.exceptions


def test_what_an_older_hook_asked_for_and_never_wrote_is_withdrawn(agent, start):
    work = start(("a.py", "pytest"))
    agent.gate("Write", "one", file_path="b.py")
    work.change(edit("a.py"))
    assert (checked(work), work.unplanned()) == ([], {"b.py": "withdrawn"})


def test_an_unplanned_file_is_withdrawn_when_it_goes_and_returns_with_it(start):
    work = start(("a.py", "pytest"))
    for change, status in [(edit, "recorded"), (restored, "withdrawn"), (edit, "recorded"), (restored, "withdrawn")]:
        work.change(edit("a.py"), change("scratch.py"))
        assert work.unplanned() == {"scratch.py": status}
    actions = work.plan.events.filter(action__startswith="file.unplanned").order_by("pk")
    assert [event.action for event in actions] == ["file.unplanned", "file.unplanned_withdrawn"] * 2
    assert checked(work) == []


def test_an_approved_change_decides_what_is_unplanned_and_untouched(start):
    work = start(("a.py dropped.py never.py", "pytest"))
    work.change(edit("a.py"), edit("later.py"), edit("dropped.py"))
    work.modify(1, new_files=["a.py", "later.py"])
    assert work.unplanned() == {"later.py": "withdrawn", "dropped.py": "recorded"}
    work.change(restored("dropped.py"))
    assert checked(work) == ["Change approved: A change to step 1 was approved by ana."]


def test_both_ends_of_a_rename_must_be_planned(start):
    work = start(("b.py", "pytest"))
    work.change(edit("b.py", status="renamed", old_path="a.py"))
    assert checked(work) == ["Unplanned file: a.py was renamed to b.py, and the plan does not name it."]
    assert work.unplanned() == {"a.py": "recorded"}


@pytest.mark.parametrize("named", ["CLAUDE.md", "CLAUDE.md AGENTS.md"])
def test_a_name_that_is_a_link_covers_the_file_that_it_means(start, named):
    work = start((named, "pytest"))
    links = {f"{ROOT}/CLAUDE.md": f"{ROOT}/AGENTS.md", f"{ROOT}/AGENTS.md": ""}
    work.change(edit("AGENTS.md"), links=links)
    assert (checked(work), work.unplanned(), work.files()["AGENTS.md"]["planned"]) == ([], {}, True)


def test_one_unplanned_file_among_1200_is_found(start):
    work = start(("gen/", "pytest"))
    work.change(*(edit(f"gen/{number}.py") for number in range(1200)), settled=False)
    assert "Only a part of the last report" in work.exceptions[-1]
    work.change(edit("settings.py"))
    assert checked(work) == ["Unplanned file: settings.py was changed, and the plan does not name it."]
    assert (len(work.files()), next(iter(work.files()))) == (1201, "settings.py")


def test_ignored_and_outside_files_are_named_as_such(start):
    work = start(("a.py", "pytest"))
    added = {"status": "added", "after": "1"}
    work.change(edit("a.py"), {"path": ".env", "withheld": "ignored", **added}, {"path": "../out.txt", **added})
    assert checked(work) == [
        "Unplanned file: .env was created, and the plan does not name it. It is ignored by git.",
        "Unplanned file: /work/out.txt was created, and the plan does not name it. It is outside the project.",
    ]


def test_files_are_untouched_only_once_the_plan_has_ended(start):
    plan = {**plan_of(("src/ src/*.py src/*.js src/a.py lib/", "pytest")), "tests_to_write": ["It refuses a burst"]}
    work = start(plan)
    work.change(edit("src/a.py"))
    assert (work.exceptions, "Untouched" in work.markdown) == ([], False)
    assert checked(work) == ["Untouched: src/*.js and lib are in the plan, but no change was seen there."]


def test_steps_that_were_never_reported_are_not_called_skipped_if_their_files_changed(start, browser):
    work = start(("a.py", "pytest"), ("b.py", "pytest"))
    work.change(edit("a.py"), edit("b.py"))
    work.run("pytest")
    work.call("plan_complete", summary="Done.")
    assert work.exceptions[0] == "Not reported: Step 1 (Change a.py) was not reported; its files changed."
    for text in (browser.get(f"/plans/{work.id}/").text, work.markdown):
        assert text.count("not reported; its files changed") >= 2
        assert "Skipped" not in text


def test_a_step_is_skipped_if_only_another_step_changed_its_files(start):
    work = start(("a.py", "pytest"), ("a.py", "pytest"))
    work.change(edit("a.py"))
    work.run("pytest")
    work.step(1)
    work.call("plan_complete", summary="Done.")
    assert work.exceptions == ["Skipped: Step 2 (Change a.py) was not reported as done."]


def test_a_swapped_check_shows_old_and_new(start):
    work = start(("a.py", "pytest"))
    work.modify(1, new_verification="true", new_files=["b.py"])
    assert "  - Check: `pytest` → `true`\n  - Files added: `b.py`\n  - Files dropped: `a.py`" in work.markdown


def test_a_cancelled_plan_says_who_and_why(reviewer, start):
    work = start(("a.py", "pytest"))
    reviewer.decide(work.id, "cancel", note="Wrong repository").ok()
    assert work.exceptions[0] == "Cancelled: ana cancelled the plan: “Wrong repository”"
    assert "**Not done**: Step 1" in work.markdown


@pytest.mark.parametrize(
    ("blindness", "why"),
    [
        ("advisory", "The plan is advisory"),
        ("no git", "No hook watched the checkout with git"),
        ("gap", "Git took too long."),
        ("no files", "No files could be read out of this Markdown plan"),
        ("cleared", "was cleared, and Claude Code did not say which"),
    ],
)
def test_what_could_not_be_seen_is_not_known_and_says_why(agent, start, browser, blindness, why):
    plan = "# Tidy up\n\n## Verification\n\n`pytest`\n" if blindness == "no files" else plan_of(("a.py", "pytest"))
    work = start(plan, hooked=blindness != "advisory")
    if blindness == "no git":
        work.report("wrote", paths=["a.py"], verdict="passed")
    elif blindness != "advisory":
        work.change(edit("a.py"), missing=["Git took too long."] * (blindness == "gap"))
    if blindness == "cleared":
        work.report("start", session="two")
        work.report("start", session="three", cleared=True)
    if blindness != "advisory":
        work.run("pytest", checkout_watched=blindness != "no git")
    work.finish()
    for text in (browser.get(f"/plans/{work.id}/").text, work.markdown):
        assert ("Not known" in text, why in text) == (True, True)
        assert not any(words in text for words in ("No exceptions", "None.", "Untouched"))


def test_a_gap_is_over_when_the_hook_sees_everything_again(start):
    work = start(("a.py", "pytest"))
    work.change(missing=["Git took too long."])
    assert not report.of(work.plan).knows_unplanned
    work.change(edit("a.py"))
    assert checked(work) == []


def test_the_page_and_the_download_say_what_the_api_says(start, browser):
    work = start(("a.py b.py", "pytest"), ("c.py", "mypy"))
    work.change(edit("a.py"), edit("x.py"))
    work.run("pytest", False)
    work.step(1)
    work.call("plan_complete", summary="Done.", deviations=["No docs"])
    page = html.unescape(re.sub(r"<[^>]+>", "", browser.get(f"/plans/{work.id}/").text))
    download = browser.get(f"/plans/{work.id}/report.md").text
    assert (download, len(work.exceptions)) == (work.markdown, 6)
    for exception in work.exceptions:
        sentence = exception.partition(": ")[2]
        assert re.sub("[“”]", "", sentence) in page
        assert sentence in download.replace("`", "")


def test_the_description_has_what_a_pull_request_needs(start, settings):
    work = start(("a.py", "pytest"))
    work.change(edit("a.py"))
    checked(work)
    work.decide("accept").ok()
    text = work.markdown
    assert re.findall("(?m)^## (.*)", text) == ["Why", "What changed", "Risks", "Checks", "Exceptions", "Review"]
    assert all(words in text for words in ("Plan approved by ana", "Result accepted by ana", "- `a.py` +1 −1"))
    for address, is_linked in [
        ("http://localhost:8000", False),
        ("http://[::1]:80", False),
        ("https://tp.example", True),
    ]:
        settings.TIDEPOOL_URL = address
        assert ("http" in work.markdown) is is_linked


def test_a_markdown_plans_risks_are_in_the_description(start):
    work = start("# Limit\n\nTo stop floods.\n\n## Steps\n\n1. Edit `a.py`\n\n## Risks\n\n- Shared addresses.\n")
    assert "## Why\n\nTo stop floods." in work.markdown
    assert "## Risks\n\n- Shared addresses.\n" in work.markdown


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x> <!-- hidden --> ![a](https://a.invalid/b.png) [a](javascript:x)",
        "one\n\n# Two\n```\n- three\n===",
        "`` ` <b>a</b> `` \\` <b>b</b> ` `<b>",
        "@everyone closes #12`<b>`<b>`",
        "`a`@x`<b>` \u202e",
        "#1#2@x (#3)",
        "2024. first _one_",
    ],
)
def test_an_agents_text_stays_text(start, browser, text):
    steps = [{"description": text, "files": [text], "verification": text}]
    work = start({"summary": text, "approach": text, "risks": [text], "steps": steps})
    work.change(edit(f"other/{text}"), missing=[text])
    work.modify(1, new_verification=f"{text} again")
    work.call("plan_step_complete", step_id=1, verification_result=text)
    work.call("plan_complete", summary=text, deviations=[text])
    work.decide("accept", note=text).ok()
    blocks = MarkdownIt("commonmark").parse(work.markdown)
    inlines = [child for block in blocks for child in block.children or []]
    kinds = [token.type for token in [*blocks, *inlines]]
    assert not {"html_block", "html_inline", "image", "fence", "link_open", "em_open"} & set(kinds)
    assert (kinds.count("ordered_list_open"), kinds.count("heading_open")) == (1, 7)
    assert not any(mark in token.content for token in inlines if token.type == "text" for mark in ("@", "#1", "\u202e"))
    assert not re.search("<img src=x|<b>", browser.get(f"/plans/{work.id}/").text)
