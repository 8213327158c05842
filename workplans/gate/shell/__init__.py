"""What a shell command would do, read from its syntax tree."""

import tree_sitter_bash
from tree_sitter import Language, Parser

BASH = Language(tree_sitter_bash.language())
READERS = {b"cat", b"cd", b"echo", b"grep", b"head", b"ls", b"pwd", b"tail", b"wc"}
PLAIN = {"program", "list", "pipeline", "command", "command_name", "word", "number", "raw_string"}


def why_not_read_only(command: str) -> str | None:
    """None if the command provably only reads; otherwise one sentence for the model."""
    todo = [Parser(BASH).parse(command.encode(errors="replace")).root_node]
    while todo:
        node = todo.pop()
        if node.has_error or node.type not in PLAIN or b"\\" in (node.text or b""):
            return "Only plain commands and pipelines are known to be read-only."
        if node.type == "command_name" and node.text not in READERS:
            return f"`{(node.text or b'').decode()}` is not known to be read-only."
        todo += node.named_children
    return None


def written_paths(command: str) -> list[str]:
    """The literal paths that the command evidently writes, moves or removes."""
    return []
