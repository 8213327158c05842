from tidepool.client import ClientError


class SetupError(ClientError):
    """Its message names what is wrong, and the cure."""
