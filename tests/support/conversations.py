"""One conversation of a hooked agent, as the server sees it."""

from tests.support.callers import PLAN


class Conversation:
    """`links` stands for the symbolic links on its disk, as absolute paths from link to target."""

    def __init__(self, agent, session, root="/work/app", links=None, **origin):
        self.agent, self.session, self.links = agent, session, links or {}
        self.origin = {"session": session, "root": root, "cwd": root, "client": "claude", "machine": "laptop", **origin}

    def report(self, event, **fields):
        return self._post("hook", {"event": event, **fields})

    def write(self, path, **origin):
        return self._post("gate", {"tool": "Write", "input": {"file_path": path}, **origin})

    def shell(self, command, **origin):
        return self._post("gate", {"tool": "Bash", "input": {"command": command}, **origin})

    def call(self, tool, **arguments):
        self._post("gate", {"tool": tool})
        return self.agent.call(tool, session=self.session, **arguments)

    def submit(self, plan=PLAN, **more):
        self._post("gate", {"tool": "plan_enter"})
        return self.agent.submit(plan, session=self.session, **more)

    def _post(self, endpoint, body):
        links = {}
        while (answer := self.agent.post(endpoint, {**self.origin, "links": links, **body})).code == "unresolved":
            assert links.keys().isdisjoint(answer["resolve"])
            links |= {path: self._real(path) for path in answer["resolve"]}
        return answer.ok()

    def _real(self, path):
        path = path if path.startswith("/") else f"{self.origin['cwd']}/{path}"
        for link, target in self.links.items():
            if f"{path}/".startswith(f"{link}/"):
                return target + path[len(link) :]
        return ""
