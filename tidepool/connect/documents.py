"""A client's settings file, read and changed in memory. Nothing reaches the disk before `save`."""

import os
import re
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from tidepool.connect import jsontext
from tidepool.protocol.failures import ClientError

Keys = tuple[str, ...]
_BOM = "\ufeff"


class Document:
    """A text file that Tidepool owns whole, such as a plugin. The subclasses edit a file that the user shares."""

    def __init__(self, path: Path, dialect: tuple[str, ...] = ("bom",)) -> None:
        self.path, self.dialect = path, dialect
        try:
            self._stored = path.read_bytes().decode() if path.exists() else None
            self.text = (self._stored or "").removeprefix(_BOM)
            self.data()
        except UnicodeDecodeError:
            raise self.unusable("it is not UTF-8") from None
        except (OSError, ValueError, RecursionError) as error:
            raise self.unusable(str(error)) from None

    def unusable(self, why: str) -> ClientError:
        return ClientError(f"Can't use {self.path}: {why}. It was left as it is: mend it and try again.")

    @property
    def has_fatal_bom(self) -> bool:
        return (self._stored or "").startswith(_BOM) and "bom" not in self.dialect

    def data(self) -> Any:
        return self.text or None

    def get(self, keys: Keys) -> Any:
        value = self.data()
        for depth, key in enumerate(keys):
            if value is not None and not isinstance(value, dict):
                raise self.unusable(f"{'.'.join(keys[:depth]) or 'its content'} should be an object")
            value = (value or {}).get(key)
        return value

    def put(self, keys: Keys, value: Any) -> None:
        self.text = value

    def append(self, keys: Keys, item: Any) -> None:
        raise NotImplementedError

    def remove(self, route: jsontext.Route) -> None:
        self.text = ""

    def save(self) -> bool:
        """Returns whether the file changed."""
        keeps_bom = "bom" in self.dialect and (self._stored or "").startswith(_BOM)
        content = _BOM * keeps_bom + self.text
        if content == (self._stored or ""):
            return False
        write_whole(self.path, content)
        return True

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)


class JsonDocument(Document):
    def data(self) -> Any:
        allowed = {feature: feature in self.dialect for feature in ("comments", "trailing_commas")}
        data = jsontext.parse(self.text, **allowed) if self.text.strip() else {}
        if not isinstance(data, dict):
            raise ValueError("its content should be an object")
        return data

    def put(self, keys: Keys, value: Any) -> None:
        if not self.text.strip():
            self.text = "{}\n"
        parent = self.get(keys[:-1])
        if parent is None:
            return self.put(keys[:-1], {keys[-1]: value})
        if keys[-1] in parent:
            self.remove(keys)
        self.text = jsontext.append(self.text, keys[:-1], keys[-1], value)
        return None

    def append(self, keys: Keys, item: Any) -> None:
        if self.get(keys) is None:
            self.put(keys, [item])
        else:
            self.text = jsontext.append(self.text, keys, None, item)

    def remove(self, route: jsontext.Route) -> None:
        self.text = jsontext.remove(self.text, route)


class TomlDocument(Document):
    def data(self) -> Any:
        return tomllib.loads(self.text)

    def put(self, keys: Keys, value: Any) -> None:
        section, name = keys
        if self.get(keys) is not None:
            self.remove(keys)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        table = tomlkit.dumps({section: {name: value}}).replace("\n", newline)
        extended = self.text + newline + table if self.text else table
        try:
            tomllib.loads(extended)
        except tomllib.TOMLDecodeError:
            raise self.unusable(f"`{section}` is an inline table; write it as [{section}.NAME] tables") from None
        self.text = extended

    def remove(self, route: jsontext.Route) -> None:
        """By lines, since to tomlkit the comments above the next table are part of this one."""
        name = r"\.".join(map(str, route))
        table = rf"(?:^\r?\n)?^\[{name}(?:\.\w+)*\].*\n?(?:(?:\s*#.*\n)*\s*[^\s#\[].*\n?)*"
        self.text = re.sub(table, "", self.text, flags=re.MULTILINE)
        if self.get(tuple(map(str, route))) is not None:
            raise self.unusable(f"{'.'.join(map(str, route))} is not a table of its own, so remove it by hand")


def write_whole(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Replace the file in one step. A symbolic link is followed, and the file's mode is kept."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
        draft.touch(mode=0o600)  # a client may add its own secrets to a settings file that starts here
        if target.exists() and not private:
            shutil.copymode(target, draft)
        draft.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise ClientError(f"Can't write {path}: {error.strerror}.") from None
