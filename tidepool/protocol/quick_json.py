"""JSON through the standard library's C code alone. Importing `json` would make every hook a third slower."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    """What the scanner reads from a `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def loads(source: str | bytes) -> Any:
    """As `json.loads`, which is left to word any error."""
    try:
        text = (source if isinstance(source, str) else source.decode()).strip(" \t\r\n")
        value, end = _json.make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:  # bad input, or a Python whose C code is called in another way
        pass
    import json

    return json.loads(source)


def dumps(value: Any) -> str:
    """As `json.dumps`."""
    try:
        encode = _json.make_encoder({}, None, _json.encode_basestring_ascii, None, ": ", ", ", False, False, True)  # type: ignore[arg-type]
        return "".join(encode(value, 0))
    except Exception:  # as above
        import json

        return json.dumps(value)
