"""The `tidepool` command. A coding agent waits for `hook` and `mcp` to start, so those two skip click."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from tidepool.hooks.main import main as hook

        sys.exit(hook(arguments[1:]))
    if arguments in (["mcp"], ["mcp", "--if-connected"]):
        from tidepool.client.stdio import serve

        sys.exit(serve(only_if_connected="--if-connected" in arguments))
    from tidepool.cli.group import tidepool

    tidepool(prog_name="tidepool", windows_expand_args=False)  # expanding would rewrite a $ or % in JSON
