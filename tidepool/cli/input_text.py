"""Reading the file that a command is given."""

import io
import json

import click

from tidepool.protocol import limits
from tidepool.protocol.failures import ClientError

_LARGEST_FILE = 4 * limits.BODY_BYTES  # UTF-32 spends at most four times as many bytes on the same text


def read_text(path: str, encoding: str | None = None) -> str:
    """The text of a file, or with - of stdin, without a byte-order mark and with \\n for every line ending."""
    name = "The input" if path == "-" else click.format_filename(path)
    try:
        with click.open_file(path, "rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise ClientError(f"Can't read {name}: {error.strerror}. Check the path.") from error
    if len(content) > _LARGEST_FILE:
        raise ClientError(f"{name} is past the limit of {limits.BODY_SIZE}. Send less.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding or json.detect_encoding(content)).read()
    except LookupError as error:
        raise ClientError(f"There is no encoding {encoding!r}. Name one like cp1252.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ClientError(
            f"{name} is not in the {error.encoding.upper()} encoding (see line {line}). Save it as UTF-8."
        ) from error
