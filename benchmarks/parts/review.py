"""A whole review, from the agent's question to the accepted result, on a small plan and a large one."""

import itertools
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator

from benchmarks import inputs, probes
from benchmarks.report import figure
from benchmarks.run import Run
from benchmarks.server import TIDEPOOL, Server
from benchmarks.timing import Probe
from benchmarks.wire import Answer, Http, Json
from tidepool.cli.demo.code import reported

_SIZES = (10, 1000)
_CODE = "".join(f"limit_{line} = {line}\n" for line in range(40))
_seeds = itertools.count()


def measure(run: Run) -> None:
    times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with run.server(plans=100) as server:
        for rule in ("src/invoice/**", "migrations/"):
            command = [*TIDEPOOL, "protect", "add", rule]
            subprocess.run(command, env=server.env, check=True, capture_output=True)
        for size in _SIZES:
            for _ in range(run.size(9 if size < 100 else 3, 1)):
                for work, probe in _review(server, size):
                    times[work][size].append(probe.sample())
    rows = [[work, *(figure(statistics.median(its[size])) for size in _SIZES)] for work, its in times.items()]
    run.report.table("A review, in ms", ["Work", *(f"{size:,} steps and files" for size in _SIZES)], rows)


def _review(server: Server, size: int) -> Iterator[tuple[str, Probe]]:
    """Run each probe once before taking the next."""
    agent, reviewer, browser = server.agent(), server.reviewer(), server.signed_in()
    answer: Json = {}

    def rest(caller: Http, endpoint: str, body: Json | None, check: Callable[[], object] = lambda: True) -> Probe:
        def did_the_work(got: Answer) -> object:
            answer.update(got.json())
            return check()

        return Probe(caller.exchange, did_the_work, lambda: caller.request(f"/api/v1/{endpoint}", body))

    def command(showing: str, *arguments: str) -> Probe:
        env = server.client_environment()
        return probes.process([*TIDEPOOL, *arguments], env, server.folder, lambda out: showing.encode() in out)

    plan = inputs.plan(size, next(_seeds))
    paths = [step["files"][0] for step in plan["steps"]]
    key = agent.call("plan_enter", goal="Be reviewed")["plan"]["id"]
    agent.call("plan_exit", plan=plan)
    yield "`plan_ask`", rest(agent, "tools/plan_ask", {"question": "Which store?"}, lambda: answer["questions"])
    yield "REST: answer it", rest(reviewer, f"questions/{answer['questions'][0]['id']}/answer", {"text": "Redis"})
    yield (
        "REST: comment on a step",
        rest(reviewer, f"plans/{key}/comments", {"text": "Why?", "step_id": 2, "ask": True}),
    )
    [comment] = agent.call("plan_status")["plan"]["comments"]
    reply = {"comment_id": comment["id"], "text": "Because."}
    yield "`plan_reply`", rest(agent, "tools/plan_reply", reply, lambda: answer["plan"]["comments"][0]["replies"])
    yield "Page: the editor", probes.page(browser, f"/plans/{key}/edit/", paths[-1])
    edit = {"revision": 1, "plan": inputs.revised(plan)}
    yield "REST: save an edit", rest(reviewer, f"plans/{key}/revisions", edit, lambda: answer["revision"] == 2)
    decision = f"plans/{key}/decision"
    approval = {"decision": "approve", "revision": 2}
    yield "REST: approve", rest(reviewer, decision, approval, lambda: answer["status"] == "executing")
    agent.call("plan_approve")

    write = {"tool": "write_file", "input": {"path": paths[-1]}}
    yield "Gate: a planned write", rest(agent, "gate", write, lambda: answer["allow"])
    files = [reported(path, _CODE, _CODE.replace("= 5", "= 50")) for path in paths]
    yield "REST: the hook reports every file", rest(agent, "hook", {"event": "changed", "files": files})
    yield "`plan_complete`", rest(agent, "tools/plan_complete", {"summary": "Done."}, lambda: answer["plan"]["review"])
    yield "Page: the changes", probes.page(browser, f"/plans/{key}/changes/", "limit_5")
    yield "Page: the plan and its report", probes.page(browser, f"/plans/{key}/", paths[-1])
    yield "REST: the report", rest(reviewer, f"plans/{key}/report", None, lambda: answer["exceptions"])
    yield "REST: the changes", rest(reviewer, f"plans/{key}/changes", None, lambda: len(answer["files"]) == size)
    yield "`tidepool plans ID --diff`", command(paths[-1], "plans", key, "--diff")
    yield "`tidepool plans ID --markdown`", command("Be reviewed", "plans", key, "--markdown")
    digest = answer["digest"]
    yield (
        "REST: comment on a line",
        rest(reviewer, f"plans/{key}/comments", {"text": "No.", "path": paths[-1], "line": 6}),
    )
    sent_back = {"decision": "send_back", "digest": digest}
    yield "REST: send back", rest(reviewer, decision, sent_back, lambda: answer["review"] == "sent_back")
    agent.call("plan_status")
    agent.call("plan_complete", summary="Done again.")
    accepted = {"decision": "accept", "digest": digest}
    yield "REST: accept", rest(reviewer, decision, accepted, lambda: answer["review"] == "accepted")
    yield "Page: History, by file", probes.page(browser, f"/history/?file={paths[-1]}", key)
