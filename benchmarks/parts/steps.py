"""A plan of 1,000 steps beside one of 100: submitted, shown, and compared with its last revision."""

import itertools

from benchmarks import inputs
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import Server
from benchmarks.timing import Probe, medians
from benchmarks.wire import Json

_FORMS, _WORKS, _SIZES = ("structured", "Markdown"), ("submit", "show", "diff"), (100, 1000)
_seeds = itertools.count()


def measure(run: Run) -> None:
    with run.server(agents=len(_FORMS) * len(_WORKS) * len(_SIZES)) as server:
        contenders = {
            (work, form, size): _Case(server, number, form, size).probe(work)
            for number, (work, form, size) in enumerate(itertools.product(_WORKS, _FORMS, _SIZES))
        }
        times = medians(contenders, run.size(9, 3), burst=1, warm_up=1)
    rows = []
    for work in _WORKS:
        pairs = {form: (times[work, form, 100], times[work, form, 1000]) for form in _FORMS}
        rows += [[f"{work}, {form}", ms(few), ms(many), f"{many / few:.1f}x"] for form, (few, many) in pairs.items()]
        few, many = max(pairs.values(), key=lambda pair: pair[1] / pair[0])
        run.report.ratio(f"A plan of 1,000 steps: {work} (worst of 2)", many, "100 steps", few, 12)
    run.report.table("Long plans", ["Work", "100 steps", "1,000 steps", "Ratio"], rows)


class _Case:
    """Every sample is of a new plan with new text, so no cache has seen it."""

    def __init__(self, server: Server, agent: int, form: str, size: int) -> None:
        self._agent, self._reviewer, self._person = server.agent(agent), server.reviewer(), server.signed_in()
        self._form, self._size = form, size
        self._open: list[str] = []

    def probe(self, work: str) -> Probe:
        if work == "submit":
            return Probe(
                self._agent.exchange,
                lambda answer: answer.json()["plan"]["progress"]["total"] == self._size and self._cancel(),
                lambda: self._agent.request("/api/v1/tools/plan_exit", self._arguments(self._enter())),
            )
        showing = b"<ins" if work == "diff" else f"(part {self._size})".encode()
        return Probe(
            self._person.exchange,
            lambda answer: answer.status == 200 and showing in answer.body and self._cancel(),
            lambda: self._person.request(self._submitted(work == "diff")),
        )

    def _enter(self) -> Json:
        self._open.append(self._agent.call("plan_enter", goal="A long plan")["plan"]["id"])
        return inputs.plan(self._size, next(_seeds))

    def _submitted(self, twice: bool) -> str:
        plan = self._enter()
        for revision in [plan, inputs.revised(plan)][: 1 + twice]:
            self._agent.call("plan_exit", **self._arguments(revision))
        return f"/plans/{self._open[0]}/" + ("?since=1" if twice else "")

    def _cancel(self) -> Json:
        return self._reviewer.api(f"plans/{self._open.pop()}/decision", {"decision": "cancel"})

    def _arguments(self, plan: Json) -> Json:
        return {"markdown": inputs.markdown(plan)} if self._form == "Markdown" else {"plan": plan}
