"""Reading what a model sent. What has one meaning is accepted, and what is ambiguous is refused."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from typing import Annotated, Any, Self

import orjson
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from tidepool.protocol import limits
from workplans.support.errors import Invalid

_MOST_PROBLEMS = 20
# Escaped backslashes and whole surrogate pairs are matched only so that they are stepped over.
_ESCAPES = re.compile(
    rb"(\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})|\\u(?:0000|[dD][89a-fA-F][0-9a-fA-F]{2})"
)


class _TooDeep(Invalid):
    def __init__(self) -> None:
        super().__init__(f"The JSON is nested past the limit of {limits.NESTING} levels. Send a flatter value.")


def decode_json(raw: bytes) -> Any:
    try:
        return orjson.loads(storable_json(raw))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise _TooDeep from None
        raise Invalid(f"The body is not JSON in UTF-8: {error}. Mend it and send it again.") from None


def storable_json(raw: bytes) -> bytes:
    """The same JSON, with NUL and lone surrogates as U+FFFD."""
    if b"\\" in raw:
        raw = _ESCAPES.sub(lambda escape: escape[1] or rb"\ufffd", raw)
    return raw.removeprefix(BOM_UTF8)


def _check_nesting(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is not str and isinstance(child, dict | list)
        ]
        if not level:
            return
    raise _TooDeep


def unpacked(value: Any) -> Any:
    """The array or object in a JSON string, or else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            value = decode_json(value.encode())
        except _TooDeep:
            raise
        except Invalid:
            return value
        _check_nesting(value)
    return value


def _listed(value: Any) -> Any:
    value = unpacked(value)
    if isinstance(value, str) and not value.strip():
        return []
    return [value] if isinstance(value, str | int | dict) else value


def _not_blank(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("Must not be blank.")
    return text


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Must be a number.")
    return value


def one_of(aliases: Mapping[str, str] | None = None, default: str | None = None) -> BeforeValidator:
    """An enum in any letter case, with `-` or a space for `_`."""
    meanings = dict(aliases or {})

    def canonical(value: Any) -> Any:
        if not isinstance(value, str):
            return default if value is None else value
        word = value.strip().lower().replace("-", "_").replace(" ", "_")
        return meanings.get(word, word)

    return BeforeValidator(canonical)


Unpacked = BeforeValidator(unpacked)
Listed = BeforeValidator(_listed)
NotBoolean = BeforeValidator(_not_boolean)

Text = Annotated[str, AfterValidator(_not_blank)]
Number = Annotated[int, Field(ge=0, lt=2**31), NotBoolean]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False), NotBoolean]
Id = Annotated[str, Field(max_length=limits.ID_CHARACTERS, coerce_numbers_to_str=True)]
FilePath = Annotated[str, Field(max_length=limits.PATH_CHARACTERS)]
FilePaths = Annotated[list[FilePath], Field(max_length=limits.PLAN_FILES, fail_fast=True), Listed]


class Arguments(BaseModel):
    """Unknown fields are ignored, and null stands for a field left out."""

    @classmethod
    def read(cls, value: Any) -> Self:
        _check_nesting(value)
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            problems = error.errors(include_url=False, include_input=False)[:_MOST_PROBLEMS]
            raise Invalid.at({_place(problem): _wording(problem) for problem in problems}) from None

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        value = unpacked(value)
        if isinstance(value, dict):
            return {name: given for name, given in value.items() if given is not None}
        return value


class ToolArguments(Arguments):
    session: Id = Field("", description="This conversation's id, if you have one.")
    # From a program that stands between Tidepool and the model. See `POST delivered`.
    receipts: bool = Field(False, json_schema_extra={"hidden": True})


def _place(problem: ErrorDetails) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    return path.removeprefix(".") or "body"


def _wording(problem: ErrorDetails) -> str:
    match problem["type"]:
        case "missing":
            return "Required."
        case "model_type" | "dict_type":
            return "Must be a JSON object."
        case "too_long":
            return f"Has more than the limit of {problem['ctx']['max_length']} items."
        case "too_short":
            return "Must not be empty."
    return problem["msg"].removeprefix("Value error, ").rstrip(".") + "."
