"""Tells the paths of files from routes, packages, identifiers and other things that look like them."""

import re
from collections.abc import Iterator

_EXTENSIONS = """
    astro bash bat bazel bib c cc cfg cjs clj cmake conf cpp cs csproj cshtml css csv cts cu cue dart erb erl ex
    exs fs gd gemspec gif glsl go gql gradle graphql groovy h hbs hcl heex hpp hs htm html http ico ini ipynb j2
    java jinja jl jpg js json jsonc jsonl jsx kt kts less lock lua m md mdc mdx mjs mk ml mm mod mts nix php
    plist png po prisma properties proto ps1 py pyi r rake razor rb rs rst sass scala scss service sh sln sol
    sql sum svelte svg swift tex tf tmpl toml tpl ts tscn tsv tsx twig txt vue webp wgsl xaml xcstrings xml
    yaml yml zig zsh
"""
EXTENSIONS = frozenset(_EXTENSIONS.split())
_ALSO_WORDS = {"c", "h", "m", "r", "lock", "service", "sum", "mod", "http", "properties", "ex", "fs", "less"}
_KNOWN_NAME = re.compile(
    r"(?:Make|Docker|Gem|Rake|Proc|[Jj]ust|Caddy|Jenkins|Pod)file(?:\.\w+)?|LICENSE|CODEOWNERS|go\.(?:mod|sum)"
    r"|\.env(?:\.\w+)*|\.\w+(?:ignore|rc)|\.editorconfig|\.gitattributes|(?:Cargo|uv|yarn|poetry|bun)\.lock"
)
_NOT_OURS = re.compile(
    r"[~@$]|\w+:/|/(?:etc|usr|tmp|var|opt|bin|dev|proc|sys|api|Library|System)/|/[^/]*$|\.\.\."
    r"|[\w.-]+\.(?:com|org|net|io|dev)/|(?:res|req|resp|response|request|this|self|r|c|e)\.\w+$"
    r"|(?i:node|next|nuxt|vue|react|express|three|d3|chart|nest|p5|alpine|babylon|socket|pdf|video)\.js$"
)
_SPAN_OR_WORD = re.compile(r"`([^`]+)`|(?<![\w./~@$\\:-])([\w./~@$\\:\[\]-]*+)(?<=[\w.:\]/])(?!\()", re.ASCII)
_SHAPE = re.compile(r"[\w./@$+\[\]()*-]{1,300}")
_POSITION = re.compile(r"(?::[\w~:,.() –-]*|#L?[\w-]+)$")
_TEST = re.compile(r"(?:^|/)(?:tests?|__tests__|spec|e2e)/|(?:^|/)test_|[._-](?:test|spec)\.\w+$|Tests?\.\w+$")


def find_paths(text: str, *, declared: bool = False) -> Iterator[tuple[int, str]]:
    """Each path with its position. Where the text is `declared` to list files, odd names count too."""
    for found in _SPAN_OR_WORD.finditer(text):
        word = found[1] or found[2].rstrip(".:")
        if ("." in word or "/" in word or "file" in word or word.isupper()) and (
            path := as_path(word, declared=declared and bool(found[1]))
        ):
            yield found.start(), path


def as_path(word: str, *, declared: bool = False) -> str:
    """The path that `word` names, or ""."""
    if len(word) > 300 or _NOT_OURS.match(word):
        return ""
    path = _POSITION.sub("", word).replace("\\", "/").removeprefix("./")
    if not _SHAPE.fullmatch(path) or path.count("[") != path.count("]") or "/.../" in path:
        return ""
    name = path.rpartition("/")[2]
    stem, _, extension = name.rpartition(".")
    if declared and "/" in path.strip("/") + path[-1] and not path.startswith("/"):
        return path
    if "*" in path or "(" in name:
        return ""
    if _KNOWN_NAME.fullmatch(name):
        return path
    if extension in _ALSO_WORDS and not (declared or "/" in path or extension in "ch"):
        return ""
    return path if stem and extension in EXTENSIONS else ""


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None
