import logging
import traceback
from copy import copy

from tidepool.protocol.hidden import visible
from tidepool.protocol.secrets import mask_eagerly

_CARRY_COMMANDS = ("/api/v1/gate", "/api/v1/hook")


class SafeFormatter(logging.Formatter):
    """A path or an exception may quote a token, or hold escape codes."""

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        if error and getattr(getattr(record, "request", None), "path", "").endswith(_CARRY_COMMANDS):
            # Its message may quote the command, so only its kind and its place are told.
            frames = "".join(traceback.format_tb(error.__traceback__))
            record = copy(record)
            record.exc_info, record.exc_text = (
                None,
                f"Traceback (most recent call last):\n{frames}{type(error).__name__}",
            )
        return visible(mask_eagerly(super().format(record)))
