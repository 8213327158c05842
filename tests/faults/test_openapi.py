"""schemathesis against the served schema: no server error, and every answer as described."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.load import SOAK
from tests.support.states import plan_in

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.parametrize("caller", ["agent", "reviewer"])
def test_fuzzing(caller, server, live_agent, live_reviewer, tmp_path):
    plan_id = plan_in("executing", live_agent, live_reviewer)
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.plan_id" = "{plan_id}"\n"body.wait" = 0\n')
    token, tags = (
        (live_agent.token, "tools|gate|hook") if caller == "agent" else (live_reviewer.token, "plans|agents|record")
    )
    run = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/schema/"),
            *("--header", f"Authorization: Bearer {token}", "--include-tag-regex", tags, "--checks", CHECKS),
            *("--phases", "coverage,fuzzing" if SOAK else "fuzzing", "--max-examples", "300" if SOAK else "25"),
            *("--seed", "1", "--suppress-health-check", "all"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Traceback" not in server.log.read_text()
