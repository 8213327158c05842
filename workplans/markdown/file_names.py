"""Finds file names in a plan's text and drawn folder trees, and tells them from routes, packages and identifiers."""

import re
from collections.abc import Iterator

from workplans.markdown import vocabulary as words

_EXTENSIONS = """
    astro bash bat bazel bib c cc cfg cjs clj cmake conf cpp cs csproj cshtml css csv cts cu cue dart erb erl
    ex exs gd gemspec gif glsl go gql gradle graphql groovy h hbs hcl heex hpp hs htm html ico ini ipynb j2
    java jinja jl jpg js json jsonc jsonl jsx kt kts less lua md mdc mdx mjs mk ml mm mts nix php plist png po
    prisma properties proto ps1 py pyi rake razor rb rs rst sass scala scss sh sln sol sql svelte svg swift
    tex tf tmpl toml tpl ts tscn tsv tsx twig txt vue webp wgsl xaml xcstrings xml yaml yml zig zsh R
"""
_EXTENSION = frozenset(_EXTENSIONS.split())
# `auth.service` is more often an identifier, so these count only after a folder.
_EXTENSION_IN_FOLDER = frozenset({"m", "r", "fs", "lock", "service", "http", "example", "snap", "patch"})
_KNOWN_NAME = re.compile(
    r"(?:Make|Docker|Gem|Rake|Proc|[Jj]ust|Caddy|Jenkins|Pod)file(?:\.\w+)?|LICENSE|CODEOWNERS|go\.(?:mod|sum)"
    r"|\.env(?:\.\w+)*|\.\w+(?:ignore|rc)|\.editorconfig|\.gitattributes|(?:Cargo|uv|yarn|poetry|bun)\.lock"
)
_ELSEWHERE = re.compile(
    r"[~@$]|\w+:/|/(?:etc|usr|tmp|var|opt|bin|dev|proc|sys|api|Library|System)/|/[^/]*$|\.\.\."
    r"|[\w.-]+\.(?:com|org|net|io|dev)/"
)
_IDENTIFIER = re.compile(r"(?:res|req|resp|response|request|c|r)\.json|(?:this|self)\..*|(?:Node|Next)\.js")
_PRODUCT = re.compile(r"[A-Z]\w*\.js|(?:node|next|three|p5|d3)\.js|docs\.rs")

# Chinese, Japanese and Korean words run straight into a path, so a bare one has Latin letters only.
_BARE = r"A-Za-z0-9À-ɏ_./~@$\\:\[\]*-"
_SPAN_OR_WORD = re.compile(rf"`([^`]+)`|(?<![{_BARE}])([{_BARE}]++)(?!\()")
_BRACES = re.compile(r"([^{}]*)\{([\w.,/ -]+,[\w./ -]+)\}([^{}]*)")
_SHAPE = re.compile(r"[\w./@$+~\[\]()*-]+")
_POSITION = re.compile(r"(?::[\w~:,.() –-]*+|#[\w-]++)$")
_TEST = re.compile(r"(?:^|/)(?:tests?|__tests__|spec|e2e)/|(?:^|/)test_|[._](?:test|spec)\.\w+$|Tests?\.\w+$")
_LONGEST = 300

_BRANCH = re.compile(r"[├└]─|[|`+]-- |^[\w./-]+/\n +\w", re.MULTILINE)
_ENTRY = re.compile(r"(?P<indent>(?:[\s│├└─|`]|\+?--)*+)(?P<name>\S+)(?P<note>.*)")
_PROJECT_FILES = {"package.json", "pyproject.toml", "go.mod", "Cargo.toml", "LICENSE", ".gitignore"}
_MAX_LINES = 1000


def find_paths(text: str, *, declared: bool = False) -> Iterator[tuple[int, str]]:
    """Each path with its position. Where the text is `declared` to list files, odd names count too."""
    for found in _SPAN_OR_WORD.finditer(text):
        code, word = found[1], found[1] or found[2].rstrip(".:")
        if (word.isalpha() and not _KNOWN_NAME.fullmatch(word)) or len(word) > _LONGEST:
            continue
        if not (code or declared) and _PRODUCT.fullmatch(word):
            continue
        for choice in _expanded(word):
            if path := as_path(choice, declared=declared and bool(code)):
                yield found.start(), path


def as_path(word: str, *, declared: bool = False) -> str:
    """The path that `word` names, or ""."""
    if _ELSEWHERE.match(word) or _IDENTIFIER.fullmatch(word):
        return ""
    path = _POSITION.sub("", word).replace("\\", "/").removeprefix("./")
    folder, _, name = path.rpartition("/")
    stem, _, extension = name.rpartition(".")
    is_file = _KNOWN_NAME.fullmatch(name) or (
        stem and (extension in _EXTENSION or (folder and extension in _EXTENSION_IN_FOLDER))
    )
    unspaced = path.replace(" ", "") if declared and is_file and folder and " -" not in path else path
    if not _SHAPE.fullmatch(unspaced) or path.count("[") != path.count("]") or "/.../" in path:
        return ""
    if declared and folder and not path.startswith("/"):
        return path
    return path if is_file and "*" not in path and "(" not in name else ""


def is_known_name(name: str) -> bool:
    """A file's name with no extension to show that, such as `Makefile`."""
    return _KNOWN_NAME.fullmatch(name) is not None


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def _expanded(word: str) -> list[str]:
    """`src/{a,b}.py` names two files."""
    found = _BRACES.fullmatch(word) if "{" in word else None
    return [found[1] + part.strip() + found[3] for part in found[2].split(",", 9)] if found else [word]


def drawn_files(code: str) -> list[tuple[str, str]]:
    """Each file of a drawn tree, with what is written beside it, or beside its folder if that is new."""
    if not _BRANCH.search(code):
        return []
    entries = []
    folders: list[tuple[int, str, str]] = []  # indent, path, note
    for line in code.split("\n", _MAX_LINES)[:_MAX_LINES]:
        if not (found := _ENTRY.match(line[:300])):
            continue
        indent, name, note = len(found["indent"]), found["name"], _mark(found["note"])
        while folders and folders[-1][0] >= indent:
            folders.pop()
        _, parent, inherited = folders[-1] if folders else (0, "", "")
        if path := as_path(parent + name):
            entries.append((path, note + inherited))
        elif len(parent) < 300:
            folder = "" if name in (".", "/", "./") else parent + name.rstrip("/") + "/"
            folders.append((indent, folder, note if words.CREATE.search(note) else inherited))
    return _without_project_folder(entries)


def _mark(note: str) -> str:
    """The start and end of a note, where `# NEW` and `(modified)` stand. The middle describes the file."""
    note = note.strip(" #/←<-")
    return f" {note} " if len(note) < 25 else f" {note[:12]} {note[note.rfind('(') :][-15:]} "


def _without_project_folder(entries: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A tree often starts at the project's own folder, which is no part of its paths."""
    roots = {path.partition("/")[0] for path, _ in entries}
    if len(roots) == 1 and any(path.partition("/")[2] in _PROJECT_FILES for path, _ in entries):
        return [(path.partition("/")[2], note) for path, note in entries]
    return entries
