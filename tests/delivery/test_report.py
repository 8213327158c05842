import pytest
from markdown_it import MarkdownIt

from tests.browser.scenes import small_plan
from workplans.delivery import report, report_markdown
from workplans.models import Plan


def approved(agent, reviewer, *paths, text="Change it"):
    key = agent.submit(small_plan("Two files.", *((text, path) for path in paths)), text)
    reviewer.decide(key, "approve", note=text).ok()


def change(agent, *paths):
    files = [{"path": path, "added": 3, "removed": 1} for path in paths]
    agent.post("hook", {"event": "changed", "files": files, "root": "/work/app"}).ok()


def delivered():
    return report.of(Plan.objects.get())


def test_a_file_made_by_shell_is_unplanned_and_a_forgotten_one_untouched(agent, reviewer):
    approved(agent, reviewer, "a.py", "b.py")
    change(agent, "a.py", "c.py")
    report = report_markdown.write(delivered())
    assert "- **Unplanned file**: `c.py` was changed in the checkout" in report
    assert "- **Untouched file**: `b.py`" in report and "- `a.py` +3 −1" in report
    assert report.index("## Exceptions") < report.index("## Steps")


def test_a_folder_or_glob_is_touched_by_any_file_under_it(agent, reviewer):
    approved(agent, reviewer, "src/", "src/*.py", "src/*.js", "src/a.py", "lib/")
    change(agent, "src/a.py")
    assert delivered().untouched == ["src/*.js", "lib"]


def test_a_described_test_is_not_an_untouched_file(agent, reviewer):
    plan = {**small_plan("One file.", ("Change it", "a.py")), "tests_to_write": ["It refuses a burst", "test_a.py"]}
    reviewer.decide(agent.submit(plan), "approve").ok()
    change(agent, "a.py")
    assert delivered().untouched == ["test_a.py"]


def test_nothing_is_claimed_of_files_that_nobody_watched(agent, reviewer):
    approved(agent, reviewer, "a.py")
    assert (delivered().untouched, delivered().knows_unplanned) == ([], False)


def test_only_observed_work_is_free_of_exceptions(agent, reviewer):
    approved(agent, reviewer, "a.py", "b.py", "c.py")
    agent.post("hook", {"event": "ran", "command": "pytest -q", "succeeded": True}).ok()
    agent.call("plan_step_complete", step_id=1, verification_result="Passed").ok()
    assert not delivered().has_exceptions
    agent.post("hook", {"event": "wrote", "paths": ["b.py"]}).ok()
    agent.call("plan_step_complete", step_id=2, verification_result="Passed").ok()
    reviewer.decide(Plan.objects.get().key, "cancel").ok()
    report = report_markdown.write(delivered())
    assert "**Only the agent's word** for step 2" in report and "**Not done**, step 3" in report


def test_a_modification_names_who_allowed_it(agent, reviewer):
    approved(agent, reviewer, "a.py")
    asked = agent.call("plan_modify", step_id=1, reason="Too slow", new_description="Cache it")["plan"]
    reviewer.post(f"deviations/{asked['modifications'][0]['id']}/decision", {"decision": "approve"}).ok()
    report = report_markdown.write(delivered())
    assert all(words in report for words in ("step 1 approved** by `ana`", "Before: Change it", "Reason: Too slow"))


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x> <!-- hidden --> ![a](https://a.invalid/b.png) [a](javascript:x)",
        "one\n\n# Two\n```\n- three",
        "`` ` <b>a</b> `` \\` <b>b</b> ` `<b>",
        "@everyone closes #12`<b>`<b>`",
        "`a`@x`<b>` \u202e",
        "1. first",
    ],
)
def test_an_agents_text_stays_text_in_the_download(agent, reviewer, text):
    approved(agent, reviewer, text, text=text)
    change(agent, f"other/{text}")
    agent.call("plan_step_complete", step_id=1, verification_result=text).ok()
    agent.call("plan_complete", summary=text, deviations=[text]).ok()
    blocks = MarkdownIt("commonmark").parse(report_markdown.write(delivered()))
    inlines = [child for block in blocks for child in block.children or []]
    kinds = [token.type for token in [*blocks, *inlines]]
    assert not {"html_block", "html_inline", "image", "fence", "ordered_list_open"} & set(kinds)
    assert (kinds.count("link_open"), kinds.count("heading_open")) == (1, 4)
    assert not any(mark in token.content for token in inlines if token.type == "text" for mark in ("@", "#1", "\u202e"))
