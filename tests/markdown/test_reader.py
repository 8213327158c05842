import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from workplans.markdown.reader import ReadPlan, ReadStep, read_plan

PLAN = """\
# Add rate limiting

**Status:** draft

Limit each token to a number of calls a minute.

## Context

1. `api/views.py` has no limit
2. `api/auth.py` knows the token

## Implementation

### Step 1: Write the **limiter** for the café

**Files:**
- Create: `api/limits.py`
- Test: `tests/test_limits.py`

Follow the pattern in `api/cache.py`.

Run: `pytest tests/test_limits.py`

### Step 2: Wire it in

- [ ] Update `api/views.py:10-24`

```python
# 3. not a step, nor is other.py a file
```

## Risks

1. Clock drift
2. Memory
"""


def descriptions(markdown):
    return [step.description for step in read_plan(markdown).steps]


def files(markdown):
    plan = read_plan(markdown)
    return sorted(plan.files_to_create + plan.files_to_modify + plan.tests_to_write)


def test_a_whole_plan():
    assert read_plan(PLAN) == ReadPlan(
        title="Add rate limiting",
        summary="Limit each token to a number of calls a minute.",
        steps=[
            ReadStep(
                "Write the limiter for the café",
                ["api/limits.py", "tests/test_limits.py"],
                "pytest tests/test_limits.py",
            ),
            ReadStep("Wire it in", ["api/views.py"], ""),
        ],
        files_to_create=["api/limits.py"],
        files_to_modify=["api/views.py"],
        tests_to_write=["tests/test_limits.py"],
        risks=["Clock drift", "Memory"],
    )


SAVED_AS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no last newline": str.rstrip,
    "tabs": lambda text: text.replace("# ", "#\t").replace("- ", "-\t"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "setext": lambda text: text.replace("# Add rate limiting\n\n", "Add rate limiting\n===\n"),
    "closed headings": lambda text: text.replace("Wire it in", "Wire it in ###"),
    "parentheses": lambda text: text.replace("1. ", "1) ").replace("2. ", "2) "),
    "stars": lambda text: text.replace("\n- ", "\n* "),
    "pluses": lambda text: text.replace("\n- ", "\n+ "),
    "underscores": lambda text: text.replace("**", "__"),
    "tildes": lambda text: text.replace("```", "~~~"),
    "indented": lambda text: "    " + text.replace("\n", "\n    "),
}


@pytest.mark.parametrize("editor", SAVED_AS)
def test_any_editor_gives_the_same_plan(editor):
    assert read_plan(SAVED_AS[editor](PLAN)) == read_plan(PLAN)


@pytest.mark.parametrize(
    "markdown",
    [
        "# Notes\n\n1. Alpha\n2. Beta",
        "1. Alpha\n1. Beta",
        "## Plan\n- [ ] Alpha\n- [x] Beta",
        "Here is what I will do:\n1. Alpha\n2. Beta",
        "# T\nI will refactor the parser and test it as follows:\n\n1. Alpha\n2. Beta",
        "# T\n## Steps\n- Alpha\n  - detail\n- Beta\n## Verification\n1. a\n2. b\n3. c",
        "# T\n## Goals\n1. a\n2. b\n3. c\n## Approach\n1. **Alpha**\n2. **Beta**",
        "# T\n## 1. Alpha\n## 2. Beta\n## Out of scope\n1. a\n2. b",
        "# T\n## Phase A: Alpha\n## Phase B: Beta",
        "# T\n## Phase I: Alpha\n## Phase II: Beta",
        "# T\n## 🔧 Step 1 — Alpha\n## ✅ Step 2 — Beta",
        "# T\n## Etapa 3. Alpha\n## Etapa 4. Beta",
        "# T\n## Vaihe 1: Alpha\n## Vaihe 2: Beta",
        "# T\n## 第一步：Alpha\n## 第二步：Beta",
        "# T\n## 1단계: Alpha\n## 2단계: Beta",
        "# T\n## مرحلہ ۱: Alpha\n## مرحلہ ۲: Beta",
        "# T\n## படி 1: Alpha\n## படி 2: Beta",
        "# Step 1: Alpha\n# Step 2: Beta",
        "# T\n**Step 1: Alpha**\ntext\n\n**Step 2: Beta**\ntext",
        "Step 1: Alpha\nStep 2: Beta",
        "# T\n## Phase 1: x\n### Task 1.1: Alpha\n## Phase 2: y\n### Task 2.1: Beta",
        "# T\n## Phase 1: Alpha\n### Task 1: x\n### Task 2: y\n## Phase 2: Beta",
        "# T\n## Task 1: Alpha\n**Step 1: x**\n\n**Step 2: y**\n## Task 2: Beta\n**Step 1: z**",
        "# T\n## Implementation steps\n### Alpha\n### Beta",
        "# T\n## Steps\n1. Alpha\n\n```\ncode\n```\n\n- detail\n\n2. Beta",
        "# T\n## Tasks\n### Server\n- [ ] Alpha\n### Client\n- [ ] Beta",
        "# T\n| # | Task |\n|-|-|\n| 1 | Alpha |\n| 2 | Beta |",
        "# T\n## 1. Overview\n## 2. Steps\n1. Alpha\n2. Beta\n## 3. Risks",
        "# T\n## Option 1: x\n## Option 2: y\n## Plan\n1. Alpha\n2. Beta",
        "# T\n## Plan de trabajo\n1. Alpha\n2. Beta\n## Plan de pruebas\n1. a\n2. b\n3. c",
        "---\ntodos:\n  - id: a\n    content: Alpha\n  - content: 'Beta'\n---\n# T\n1. a\n2. b\n3. c",
        "---\ntodos: []\n---\n# T\n1. Alpha\n2. Beta",
        "---\ntodos: [\n---\n# T\n1. Alpha\n2. Beta",
        "---\n\n1. Alpha\n2. Beta\n\n---\n",
        "# T\n## Step 1: Alpha\n```md\n```sh\nx\n```\n## Step 7: quoted\n```\n## Step 2: Beta",
        "# T\n## Step 1: Alpha\n```sh\nnever closed\n\n## Step 2: Beta",
        "<proposed_plan>\n# T\n1. Alpha\n2. Beta\n</proposed_plan>",
        "# T\n<!--\n## Step 1: x\n## Step 2: y\n## Step 3: z\n-->\n## Steps\n1. Alpha\n2. Beta",
    ],
)
def test_steps_in_their_many_forms(markdown):
    assert descriptions(markdown) == ["Alpha", "Beta"]


@pytest.mark.parametrize(
    "markdown",
    [
        "",
        "Just rename the flag.",
        "# Phase 3: the mixnet\n\nProse about it.",
        "# T\n## Goals\n1. Fast\n2. Small\n## Risks\n1. Add load\n2. Remove data",
        "# T\n## Acceptance criteria\n- [ ] It works\n- [ ] It is fast",
        "# T\n## Rollback\n### Steps\n1. Revert\n2. Deploy",
        "# T\n## Findings\n### 1. Slow\n### 2. Big",
        "# T\n## 1. Overview\n## 2. Architecture\n## 3. Endpoints",
        "# T\n```\n1. One\n2. Two\n```",
        "# T\n> 1. One\n> 2. Two",
        "# T\n| Command | Does |\n|-|-|\n| a | b |\n| c | d |",
        "# T\n- Python 3.11\n- No new dependencies",
        "<decisions>\n1. Top menu\n2. Dark mode\n</decisions>",
    ],
)
def test_no_steps_are_invented(markdown):
    assert descriptions(markdown) == []


def test_the_short_plan_of_a_plan_mode():
    plan = read_plan("# Add notes\n\n1. Create notes.txt\n2. Check it with git status")
    assert plan == ReadPlan(
        title="Add notes",
        steps=[
            ReadStep("Create notes.txt", ["notes.txt"], ""),
            ReadStep("Check it with git status", [], "git status"),
        ],
        files_to_create=["notes.txt"],
    )


def test_bullets_of_work_are_steps_when_they_are_instructions():
    plan = "# T\n## Summary\nx\n## Key changes\n- Add a flag\n- Update the docs\n## Test plan\n- Run it"
    assert descriptions(plan) == ["Add a flag", "Update the docs"]


def test_one_step_is_a_plan():
    assert descriptions("# T\n\n1. Create a.txt") == ["Create a.txt"]


@pytest.mark.parametrize(("count", "read"), [(1000, 1000), (1001, 0)])
def test_too_many_steps_are_never_cut_short(count, read):
    assert len(descriptions("".join(f"{number + 1}. Do it\n" for number in range(count)))) == read


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## Files\n- [a.py](../a.py)\n- `bin/run`\n- Makefile", ["Makefile", "a.py", "bin/run"]),
        ("| File | Change |\n|-|-|\n| `a.py` | like `b.py` |\n| c.py | No change |", ["a.py"]),
        ("1. Edit `app/[id]/(shop)/page.tsx`.\n2. Edit src\\a.cs", ["app/[id]/(shop)/page.tsx", "src/a.cs"]),
        ("1. `src/a.ts`の作成\n2. b.tsとc.tsの修正", ["b.ts", "c.ts", "src/a.ts"]),
        ("1. Edit `pkg/a.go`\n2. Tidy `a.go`", ["pkg/a.go"]),
        ("1. Add `a.py`, same as `b.py`\n2. Read `c.py`\n3. Leave `d.py` unchanged", ["a.py"]),
        ("1. Add `GET /api/x`, `/health`, `@nestjs/core`, `res.json`, `os.path`, Node.js and v1.2", []),
        ("1. Add https://example.com/a.js, `golang.org/x/a.go`, `/etc/a.conf`, `~/.zshrc`, `*.css`", []),
        ("## Reference files\n- `a.py`\n## Files not changed\n- `b.py`\n## Out of scope\n- Edit c.py", []),
        ("```\nsrc/\n├── a.py  # new\n├── b.py\n└── c/\n    └── d.py  # modified\n```", ["src/a.py", "src/c/d.py"]),
        ("```\nshop/\n├── package.json\n└── src/\n    └── a.js\n```", ["package.json", "src/a.js"]),
        ("## Current layout\n```\nsrc/\n├── a.py\n```", []),
        (
            "## Step 1: a\n```js\n// src/a.js\nimport 'b.js'\n```\n## Step 2: b\n- `Server~/c.ts`",
            ["Server~/c.ts", "src/a.js"],
        ),
        ("## Files\n### Phase 1\n- `a.py`\n## Sources\n- Origin document: `b.md`", ["a.py"]),
        ("1. Crear `docs/año.md`\n2. Añadir guía.md", ["docs/año.md", "guía.md"]),
        ("## Files\n- `src/{a,b}.py`\n- `my docs/read me.md`", ["my docs/read me.md", "src/a.py", "src/b.py"]),
    ],
)
def test_files(markdown, expected):
    assert files(markdown) == expected


@pytest.mark.parametrize(
    "markdown",
    [
        "1. Create `a.py`",
        "1. Add a new file `a.py`",
        "## Files\n- `a.py` (new)",
        "## New files\n- `a.py`",
        "| File | Action |\n|-|-|\n| `a.py` | **Create** |",
        "## Changes\n### [NEW] a.py",
    ],
)
def test_new_files_are_told_from_changed_ones(markdown):
    assert read_plan(markdown).files_to_create == ["a.py"]


def test_something_new_in_an_old_file_is_a_change():
    assert read_plan("1. Create a class in `a.py`").files_to_modify == ["a.py"]


@pytest.mark.parametrize(
    ("detail", "expected"),
    [
        ("**Verify:** `make check`", "make check"),
        ("Verify: npm test", "npm test"),
        ("Run `go test ./...` until green", "go test ./..."),
        ("Verification:\n```sh\ncargo test\n```", "cargo test"),
        ("Run `npm install`", ""),
        ("Run `python manage.py migrate`", ""),
        ("Verify that `limit` is 5", ""),
        ("Check that make is installed", ""),
        ("Document `pytest -q` in the guide", ""),
    ],
)
def test_verification_is_only_a_plainly_stated_command(detail, expected):
    assert read_plan(f"# T\n## Step 1: Do it\n{detail}").steps[0].verification == expected


@pytest.mark.parametrize(
    ("markdown", "title"),
    [
        ("# Plan: `a` and **b**", "Plan: a and b"),
        ("---\nname: From the front\n---\n## Context\n## Steps", "From the front"),
        ("---\n# a comment\n\n# another\ntitle: From the front\n---\n## Context\n## Steps", "From the front"),
        ("---\n# After a rule\n\nGoal: be read\n\n---\n## Steps", "After a rule"),
        ("## Add notes\n1. a\n## Risks", "Add notes"),
        ("## Context\ntext\n## Steps", ""),
        ("# Test plan\n## Context\n# Appendix", "Test plan"),
    ],
)
def test_title(markdown, title):
    assert read_plan(markdown).title == title


def test_the_example_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "markdown-plans.md").read_text(encoding="utf-8")
    assert [(step.files, step.verification) for step in read_plan(manual.split("```")[1]).steps] == [
        (["api/limits.py", "tests/test_limits.py"], "pytest tests/test_limits.py"),
        (["api/views.py"], ""),
    ]


def test_the_reader_can_be_imported_without_django():
    program = "import sys, workplans.markdown.reader; assert 'django' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("markdown", "lines"),
    [
        ("# T\n\n## Step 1: A\n\ntext\n\n```\nx\n```\n\n## Step 2: B\n- b\n\n## Risks\n- r\n", [(3, 9), (11, 12)]),
        ("# T\r\n\r\n1. Add a\r\n   - more\r\n\r\n2. Add b\r\n   and c\r\n\r\nThat is all.", [(3, 4), (6, 7)]),
        ("## Tasks\n\n| Task | Who |\n|-|-|\n| Add a | me |\n| Add b | me |\n", [(5, 5), (6, 6)]),
        ("Step 1: Add a\nand more\nStep 2: Add b\n", [(1, 2), (3, 3)]),
        ("\n---\ntodos:\n  - id: a\n    content: |\n      Add a\n  - Add b\nname: T\n---\n", [(4, 6), (7, 7)]),
    ],
)
def test_a_step_knows_its_lines(markdown, lines):
    assert [(step.line, step.last_line) for step in read_plan(markdown).steps] == lines
