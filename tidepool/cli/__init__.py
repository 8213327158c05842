"""The `tidepool` command. A coding agent waits for `hook`, `mcp` and `try` to start, so those skip click."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from tidepool.hooks.main import main as hook

        sys.exit(hook(arguments[1:]))
    if arguments in (["mcp"], ["mcp", "--if-connected"]):
        from tidepool.client.stdio import serve

        sys.exit(serve(only_if_connected="--if-connected" in arguments))
    if arguments[:2] == ["try", "--"] and arguments[2:]:
        from tidepool.sandbox.running import run

        sys.exit(run(arguments[2:]))
    from tidepool.cli.group import tidepool

    tidepool(prog_name="tidepool", windows_expand_args=False)  # expanding would rewrite a $ or % in JSON
