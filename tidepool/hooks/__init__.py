"""What runs inside a coding agent. It starts before every tool call, so it imports little, all stdlib.

`json`, `re`, `socket`, `typing`, `dataclasses` and `pathlib` each cost milliseconds that the hook does not have.
"""
