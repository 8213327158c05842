"""Reporting changed files as a hook does."""

from tidepool.cli.demo.code import reported


def changed(agent, files, **more):
    """`files` has each path's text before and after, with None where there is no file."""
    listed = [reported(path, *texts) for path, texts in files.items()]
    return agent.post("hook", {"event": "changed", "files": listed, **more}).ok()
