"""The title, summary and `todos` of a plan's YAML front matter."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml

from workplans.markdown.outline import Node, clean

_LONGEST = 200_000
_DEEPEST = 8


@dataclass
class FrontMatter:
    title: str = ""
    summary: str = ""
    todos: list[Node] = field(default_factory=list)


def read_front_matter(root: Node) -> FrontMatter:
    """What comes before a mistake in the YAML still counts, but for a list of todos that it cuts short."""
    front = FrontMatter()
    if not root.children or root.children[0].kind != "front" or len(root.children[0].text) > _LONGEST:
        return front
    try:
        for keys, value, line in _values(root.children[0].text):
            if keys in (["title"], ["name"]):
                front.title = clean(value)
            elif keys in (["overview"], ["summary"], ["description"]):
                front.summary = clean(value)
            elif keys in (["todos", "-", "content"], ["todos", "-"]) and value.strip():
                front.todos.append(Node("item", clean(value), line + 2))
    except (yaml.YAMLError, UnicodeError):
        front.todos = []
    return front


def _values(source: str) -> Iterator[tuple[list[str], str, int]]:
    """Each scalar with the keys that lead to it. Events are read, so aliases and tags build nothing."""
    keys: list[str | None] = []  # "-" in a list; None where a mapping's next key is due
    for event in yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            if len(keys) > _DEEPEST:
                raise yaml.YAMLError
            keys.append(None if isinstance(event, yaml.MappingStartEvent) else "-")
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            keys.pop()
        elif isinstance(event, yaml.ScalarEvent) and keys and keys[-1] is None:
            keys[-1] = event.value
            continue
        elif isinstance(event, yaml.ScalarEvent) and event.start_mark:
            yield [key or "" for key in keys], event.value, event.start_mark.line
        if keys and keys[-1] != "-":
            keys[-1] = None
