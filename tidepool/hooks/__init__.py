"""What runs inside a coding agent. It starts before every tool call, so it imports little, all stdlib.

`typing`, `dataclasses`, `pathlib` and `http.client` each cost milliseconds that the hook does not have.
"""
