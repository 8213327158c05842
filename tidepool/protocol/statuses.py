"""A plan's statuses, and what each one means to the server, the hook and the command."""

PLANNING = "planning"
AWAITING_APPROVAL = "awaiting_approval"
EXECUTING = "executing"
PAUSED = "paused"
COMPLETED = "completed"
REJECTED = "rejected"
CANCELLED = "cancelled"

# The `mode` that the tools answer with, for each status.
MODES = {
    PLANNING: "plan",
    AWAITING_APPROVAL: "awaiting_approval",
    EXECUTING: "executing",
    PAUSED: "awaiting_approval",
    COMPLETED: "normal",
    REJECTED: "normal",
    CANCELLED: "normal",
}

ALL = tuple(MODES)
OPEN = tuple(status for status, mode in MODES.items() if mode != "normal")
# Nothing happens until a person decides.
WAITING = tuple(status for status, mode in MODES.items() if mode == "awaiting_approval")
BEFORE_APPROVAL = (PLANNING, AWAITING_APPROVAL)
APPROVED = (EXECUTING, PAUSED, COMPLETED)
# Ended by a person.
STOPPED = (REJECTED, CANCELLED)
