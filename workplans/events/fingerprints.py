"""What an event holds in place of a value that the record must not keep, such as code, but that `verify` compares."""

import hashlib
from typing import Any

import orjson

MARK = "fingerprint"


def fingerprint(value: Any) -> Any:
    """An empty value has nothing to hide, and stands for itself."""
    if not value:
        return value
    return {MARK: hashlib.sha256(orjson.dumps(value, default=repr)).hexdigest()[:32]}


def is_fingerprint(value: object) -> bool:
    return isinstance(value, dict) and MARK in value
