"""How to start each real client headless against the mock model, and its own call for each kind of step.

Each client's permission prompts are answered in advance, so a refusal can only come from the hook.
"""

import json
import sys
from dataclasses import replace

from tests.clients.mock_model import SUBAGENT
from tests.clients.wires import ToolCall

API_KEY = "made-up-key"
TASK = f"{SUBAGENT}: write a file"


def add_settings(path, settings):
    """Beside what `connect` wrote there."""
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


class Driver:
    def __init__(self, project, home):
        self.project, self.home = project, home

    def trust(self, stage):
        """Do what the person does when the client asks, after `connect` has told them to."""

    def read(self, name):
        return self.shell(f"cat {name}")

    def together(self, first, *others):
        """In one response."""
        return replace(first, others=others)


class Claude(Driver):
    def trust(self, stage):
        state = {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        add_settings(self.home / ".claude.json", state)

    def launch(self, model_url):
        arguments = ["--print", "--permission-mode", "acceptEdits", "--allowedTools=Bash,Read,Agent"]
        return arguments, {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def read(self, name):
        return ToolCall("Read", {"file_path": str(self.project / name)})

    def write(self, name, text):
        return ToolCall("Write", {"file_path": str(self.project / name), "content": text})

    def shell(self, command):
        return ToolCall("Bash", {"command": command})

    def tidepool(self, tool, **arguments):
        return ToolCall(f"mcp__tidepool__{tool}", arguments)

    def delegate(self):
        task = {"description": "Write", "prompt": TASK, "subagent_type": "general-purpose"}
        yield ToolCall("Agent", {**task, "run_in_background": False})

    def list_todos(self, done, pending):
        for subject in (done, "Deleted again", pending):
            yield ToolCall("TaskCreate", {"subject": subject, "description": subject})
        yield ToolCall("TaskUpdate", {"taskId": "1", "status": "completed"})
        yield ToolCall("TaskUpdate", {"taskId": "2", "status": "deleted"})


class Codex(Driver):
    """Its default models call every tool from JavaScript, through `exec`."""

    def trust(self, stage):
        config = self.home / ".codex/config.toml"
        config.write_text(config.read_text() + f'[projects.{json.dumps(str(self.project))}]\ntrust_level = "trusted"\n')
        listing = "from tidepool.connect.trust import *; print(json.dumps(codex_hooks('codex', Path.cwd())))"
        hooks = json.loads(stage.execute([sys.executable, "-c", f"import json; {listing}"]).stdout)
        with config.open("a") as file:
            for hook in hooks:
                file.write(f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def settings(self, model_url):
        settings = [
            'model_provider="mock"',
            f'model_providers.mock={{name="mock",base_url="{model_url}/v1",env_key="MOCK_API_KEY"}}',
            "analytics.enabled=false",
            "check_for_update_on_startup=false",
            "features.plugins=false",  # would try to fetch a catalogue
            "tools.update_plan.enabled=true",
        ]
        return [word for setting in settings for word in ("--config", setting)]

    def launch(self, model_url):
        arguments = ["exec", "--sandbox", "danger-full-access", *self.settings(model_url)]
        return arguments, {"MOCK_API_KEY": API_KEY}

    def call(self, tool, argument):
        wait = '// @exec: {"yield_time_ms": 600000}'  # or a slow call answers "still running"
        return ToolCall("exec", f"{wait}\ntext(await tools.{tool}({json.dumps(argument)}));")

    def together(self, *calls):
        """Codex runs them in parallel, or in any order."""
        promises = [call.arguments.partition("text(await ")[2].removesuffix(");") for call in calls]
        wait = calls[0].arguments.partition("\n")[0]
        return ToolCall("exec", f"{wait}\ntext(await Promise.all([{', '.join(promises)}]));")

    def write(self, name, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return self.call("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n{lines}*** End Patch\n")

    def shell(self, command):
        return self.call("exec_command", {"cmd": command, "yield_time_ms": 30000})

    def tidepool(self, tool, **arguments):
        return self.call(f"mcp__tidepool__{tool}", arguments)

    def delegate(self):
        task = {"task_name": "sub", "message": TASK, "fork_turns": "none"}
        yield ToolCall("spawn_agent", task, namespace="collaboration")
        yield ToolCall("wait_agent", {"timeout_ms": 60000}, namespace="collaboration")

    def list_todos(self, done, pending):
        steps = [{"step": done, "status": "completed"}, {"step": pending, "status": "pending"}]
        yield self.call("update_plan", {"plan": steps})


class Gemini(Driver):
    def trust(self, stage):
        (self.home / ".gemini").mkdir(exist_ok=True)
        (self.home / ".gemini/trustedFolders.json").write_text(json.dumps({str(self.project): "TRUST_FOLDER"}))

    def launch(self, model_url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        add_settings(self.home / ".gemini/settings.json", settings)
        arguments = ["--model", "gemini-2.5-pro", "--approval-mode", "yolo"]
        return arguments, {"GOOGLE_GEMINI_BASE_URL": model_url, "GEMINI_API_KEY": API_KEY}

    def read(self, name):
        return ToolCall("read_file", {"file_path": name})

    def write(self, name, text):
        return ToolCall("write_file", {"file_path": name, "content": text})

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def tidepool(self, tool, **arguments):
        return ToolCall(f"mcp_tidepool_{tool}", arguments)

    def delegate(self):
        yield ToolCall("invoke_agent", {"agent_name": "generalist", "prompt": TASK})

    def list_todos(self, done, pending):
        todos = [{"description": done, "status": "completed"}, {"description": pending, "status": "pending"}]
        yield ToolCall("write_todos", {"todos": todos})


class OpenCode(Driver):
    def launch(self, model_url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model_url}/v1", "apiKey": API_KEY},
            "models": {"mock": {}},
        }
        settings = {"provider": {"mock": provider}, "model": "mock/mock", "share": "disabled"}
        return ["run", "--auto"], {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",  # it installs a package beside every plugin
        }

    def read(self, name):
        return ToolCall("read", {"filePath": str(self.project / name)})

    def write(self, name, text):
        return ToolCall("write", {"filePath": str(self.project / name), "content": text})

    def shell(self, command):
        return ToolCall("bash", {"command": command, "description": "Run a step"})

    def tidepool(self, tool, **arguments):
        return ToolCall(f"tidepool_{tool}", arguments)

    def delegate(self):
        yield ToolCall("task", {"description": "Write", "prompt": TASK, "subagent_type": "general"})

    def list_todos(self, done, pending):
        todos = [{"content": done, "status": "completed"}, {"content": pending, "status": "pending"}]
        yield ToolCall("todowrite", {"todos": [{**todo, "priority": "high"} for todo in todos]})


class Copilot(Driver):
    """Offline, with a provider of one's own, it needs no GitHub sign-in."""

    def launch(self, model_url):
        return ["--allow-all-paths", "--allow-tool=write", "--allow-tool=shell"], {
            "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
            "COPILOT_MODEL": "mock",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def read(self, name):
        return ToolCall("view", {"path": str(self.project / name)})

    def write(self, name, text):
        return ToolCall("create", {"path": str(self.project / name), "file_text": text})

    def shell(self, command):
        return ToolCall("bash", {"command": command, "description": "Run a step"})

    def tidepool(self, tool, **arguments):
        return ToolCall(f"tidepool-{tool}", arguments)

    def delegate(self, task=TASK):
        helper = {"name": "helper", "agent_type": "general-purpose", "mode": "sync"}
        yield ToolCall("task", {"description": "Write", "prompt": task, **helper})

    def list_todos(self, done, pending):
        rows = f"('a', '{done}', 'done'), ('b', '{pending}', 'pending')"
        yield ToolCall("sql", {"description": "List", "query": f"INSERT INTO todos (id, title, status) VALUES {rows}"})


DRIVERS = {"claude": Claude, "codex": Codex, "copilot": Copilot, "gemini": Gemini, "opencode": OpenCode}
