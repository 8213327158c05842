"""What the client-side commands share. It speaks HTTP only, and never imports Django."""

from tidepool.client.api import LONGEST_WAIT_SECONDS, Client, ClientError, Json, Refused, Unreachable, is_passing
from tidepool.client.registration import register_agent

__all__ = [
    "LONGEST_WAIT_SECONDS",
    "Client",
    "ClientError",
    "Json",
    "Refused",
    "Unreachable",
    "is_passing",
    "register_agent",
]
