"""Seeded todos and plans. The same arguments always give the same text."""

import random

from benchmarks.wire import Json

_VERBS = ("Add", "Check", "Document", "Extract", "Migrate", "Remove", "Rename", "Retry", "Split", "Validate")
_KINDS = ("billing", "cached", "legacy", "nightly", "outgoing", "public", "shared", "signed", "stale", "weekly")
_THINGS = ("invoice", "session", "export", "webhook", "report", "upload", "schema", "account", "queue", "digest")


def shell_command(number: int | str) -> str:
    return f"git log --oneline -20 -- src/ | grep -i 'ticket {number}' | head -5 && ls -la tests/ 2>/dev/null"


def sentence(chance: random.Random) -> str:
    verb, kind, thing, other = (chance.choice(words) for words in (_VERBS, _KINDS, _THINGS, _THINGS))
    return f"{verb} the {kind} {thing} before the {other} is saved"


def todos(count: int) -> list[Json]:
    chance = random.Random(count)
    return [
        {"id": str(number), "content": f"{sentence(chance)} ({number})", "status": "pending", "priority": "medium"}
        for number in range(1, count + 1)
    ]


def plan(steps: int, seed: int = 0) -> Json:
    chance = random.Random(seed)
    return {
        "summary": f"{sentence(chance)}. {sentence(chance)}.",
        "approach": ". ".join(sentence(chance) for _ in range(4)),
        "risks": [sentence(chance) for _ in range(2)],
        "steps": [
            {
                "id": number,
                "description": f"{sentence(chance)} (part {number})",
                "files": [f"src/{chance.choice(_THINGS)}/{chance.choice(_KINDS)}_{seed}_{number}.py"],
                "depends_on": [chance.randint(max(1, number - 4), number - 1)] if number > 1 else [],
                "verification": f"pytest -q -k part_{number}",
            }
            for number in range(1, steps + 1)
        ],
    }


def revised(original: Json) -> Json:
    """With every tenth step reworded."""
    steps = [
        {**step, "description": f"{step['description']}, and log what fails"} if place % 10 == 0 else step
        for place, step in enumerate(original["steps"])
    ]
    return {**original, "steps": steps}


def markdown(content: Json) -> str:
    steps = "".join(
        f"### Step {step['id']}: {step['description']}\n\n"
        f"Edit `{step['files'][0]}`, keeping the **public** names.\n\nVerify: `{step['verification']}`\n\n"
        for step in content["steps"]
    )
    return f"# A plan\n\n{content['summary']}\n\n## Steps\n\n{steps}"
