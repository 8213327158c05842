"""What the demo prints."""

from rich.console import Console
from rich.text import Text

from tidepool.cli import plan_text
from tidepool.cli.box import show_box
from tidepool.cli.terminal import one_line, plain, say, show
from tidepool.client.api import Json
from tidepool.protocol.clients import NAMES
from tidepool.protocol.invocation import command_line

_VERBS = {"read_file": "read ", "run_command": "run  ", "write_file": "write"}


class Narrator:
    def __init__(self, out: Console) -> None:
        self._out = out
        self._asked = ""
        self._decision: Json | None = None
        self._told: list[Json] = []

    def heading(self, title: str, detail: str = "") -> None:
        self._out.line()
        say(self._out, "", Text.assemble(one_line(title, "bold"), "  " if detail else "", one_line(detail, "dim")))

    def remark(self, text: str) -> None:
        say(self._out, "  ", plain(text))

    def gated(self, tool: str, target: str, allowed: bool, note: str = "") -> None:
        mark = ("✓", "green") if allowed else ("✗", "red")
        line = Text.assemble((_VERBS[tool], "dim"), " ", one_line(target))
        if note or not allowed:
            line.append(f"  {note or 'refused'}", "dim" if allowed else "red")
        say(self._out, Text.assemble("  ", mark, " "), line)

    def ask(self, request: str, plan: Json, page: str = "") -> None:
        """Prints a request only once, however often the wait is renewed."""
        if request != self._asked:
            self._asked = request
            self._out.line()
            say(self._out, Text("▶ ", "bold yellow"), Text(request, "bold yellow"))
            show(self._out, [Text.assemble("  ", one_line(plan["url"] + page, "underline"))])
            if not plan["decision"]:
                say(self._out, "  ", Text("No account yet? Use the link that the server printed as it started.", "dim"))

    def news(self, plan: Json) -> None:
        """Whatever a person has decided or said since the last call."""
        decision = plan["decision"] if plan["decision"] != self._decision else None
        comments = [comment for comment in plan["comments"] if comment not in self._told]
        decided = [change for change in plan["modifications"] if change["status"] in ("approved", "rejected")]
        changes = [change for change in decided if change not in self._told]
        if decision or comments:
            self._out.line()
            plan_text.show_feedback(self._out, {"decision": decision, "comments": comments, "questions": []})
        for change in changes:
            style = "bold green" if change["status"] == "approved" else "bold red"
            self._out.line()
            say(self._out, "", Text(f"The change to step {change['step_id']} was {change['status']}.", style))
            if change["note"]:
                say(self._out, "  Note: ", plain(change["note"]))
        if decision or changes:
            self._asked = ""
        self._decision = plan["decision"]
        self._told += [*comments, *changes]

    def end(self, todos: list[Json], title: str, advice: str, plan: Json) -> None:
        self._out.line()
        show_box(self._out, "Todos", todos)
        self.heading(title)
        self.remark(advice)
        show(self._out, [Text.assemble("  ", one_line(plan["url"], "underline"))])
        self.heading("Next")
        self.remark(f"In a project's folder, connect your own agent ({', '.join(NAMES[:-1])} or {NAMES[-1]}):")
        connect = command_line("connect claude", plan["url"].partition("/plans/")[0])
        show(self._out, [Text.assemble("  ", one_line(connect))])
