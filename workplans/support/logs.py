import logging

from tidepool.protocol.hidden import visible
from tidepool.protocol.secrets import mask_secrets


class SafeFormatter(logging.Formatter):
    """A path or an exception may quote a token, or hold escape codes."""

    def format(self, record: logging.LogRecord) -> str:
        return visible(mask_secrets(super().format(record)))
