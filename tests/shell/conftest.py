from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def powershell_cases():
    """The lines under each heading of powershell.txt."""
    parts = (Path(__file__).parent / "cases/powershell.txt").read_text(encoding="utf-8").split("\n## ")[1:]
    return {name: [line.replace("␤", "\n") for line in lines] for name, *lines in map(str.splitlines, parts)}
