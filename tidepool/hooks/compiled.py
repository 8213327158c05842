"""The hook's compiled code in one file. Opening forty files takes a tenth longer, which would miss the target.

`connect` writes the file. As with Python's own cache, a module whose source has changed since is imported as usual.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
else:
    ModuleSpec = type(sys.__spec__)  # importing it would take longer than this file saves

FILE = "compiled"  # in the config folder
# Reading the file takes time too, so it leaves out what only a look at a checkout needs.
_BEFORE_A_CALL = (
    *("protocol/**/*.py", "hooks/*.py", "hooks/clients/*.py"),
    *(f"hooks/changes/{name}.py" for name in ("__init__", "calls", "stores", "tracking")),
)


def build(package: str) -> bytes:
    """`package` is the folder of `tidepool`."""
    from importlib.machinery import SourceFileLoader
    from pathlib import Path

    modules = {}
    for path in (path for pattern in _BEFORE_A_CALL for path in Path(package).glob(pattern)):
        name = ".".join(["tidepool", *path.relative_to(package).with_suffix("").parts]).removesuffix(".__init__")
        stamp, code = _stamp(str(path)), SourceFileLoader(name, str(path)).get_code(name)
        modules[name] = str(path), stamp, marshal.dumps(code)
    return marshal.dumps((sys.version, modules))


def use() -> None:
    """The launcher calls this, and has set the variable."""
    try:
        with open(os.path.join(os.environ["TIDEPOOL_CONFIG"], FILE), "rb") as file:
            version, modules = marshal.loads(file.read())
    except (OSError, ValueError, EOFError, TypeError):
        return
    if version == sys.version:
        sys.meta_path.insert(0, _Importer(modules))


class _Importer:
    def __init__(self, modules: dict[str, tuple[str, tuple[int, int] | None, bytes]]) -> None:
        self._modules = modules

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        source, stamp, _ = self._modules.get(name, ("", None, b""))
        if not stamp or stamp != _stamp(source):
            return None
        spec = ModuleSpec(name, self, origin=source)  # type: ignore[arg-type]
        if source.endswith("__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(source)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes an ordinary one."""

    def exec_module(self, module: ModuleType) -> None:
        exec(marshal.loads(self._modules[module.__name__][2]), vars(module))


def _stamp(source: str) -> tuple[int, int] | None:
    try:
        found = os.stat(source)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
