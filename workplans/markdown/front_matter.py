"""Reads the title, summary, todos and files of a plan's YAML front matter."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml

from workplans.markdown.file_names import as_path
from workplans.markdown.outline import Node, clean
from workplans.markdown.parsing import with_plain_spaces

_LONGEST = 200_000
_DEEPEST = 8


@dataclass
class FrontMatter:
    title: str = ""
    summary: str = ""
    todos: list[Node] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


def read_front_matter(root: Node) -> FrontMatter:
    """After a YAML error the title and summary read so far are kept. The todos may be incomplete, so they are not."""
    front = FrontMatter()
    if not root.children or (block := root.children[0]).kind != "front" or len(block.text) > _LONGEST:
        return front
    first, todo = block.line + 1, Node("item")
    try:
        for keys, value, start, end in _values(with_plain_spaces(block.text)):
            if keys == ["todos", "-"]:
                todo = Node("item", line=first + start)
            if keys[:2] == ["todos", "-"]:
                todo.end = first + end
            if value is None:
                continue
            if keys in (["title"], ["name"]):
                front.title = clean(value)
            elif keys in (["overview"], ["summary"], ["description"]):
                front.summary = clean(value)
            elif keys == ["files_modified", "-"] and (path := as_path(clean(value), declared=True)):
                front.files.append(path)
            elif keys in (["todos", "-", "content"], ["todos", "-"]) and value.strip() and not todo.text:
                todo.text = clean(value)
                front.todos.append(todo)
    except (yaml.YAMLError, UnicodeError):
        front.todos = []
    return front


def _values(source: str) -> Iterator[tuple[list[str], str | None, int, int]]:
    """Each scalar, and None where a collection opens, with the keys that lead to it and its first and last line.

    Events are read, so aliases and tags build nothing.
    """
    keys: list[str | None] = []  # "-" in a list; None where a mapping's next key is due
    for event in yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.ScalarEvent) and keys and keys[-1] is None:
            keys[-1] = event.value
            continue
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent) and event.start_mark and event.end_mark:
            # A block of text ends at the start of the line after it.
            start, end = event.start_mark.line, event.end_mark.line - (event.end_mark.column == 0)
            yield [key or "" for key in keys], getattr(event, "value", None), start, max(start, end)
        if isinstance(event, yaml.CollectionStartEvent):
            if len(keys) > _DEEPEST:
                raise yaml.YAMLError
            keys.append(None if isinstance(event, yaml.MappingStartEvent) else "-")
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            keys.pop()
        if keys and keys[-1] != "-":
            keys[-1] = None
