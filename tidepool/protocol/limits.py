"""Every stated limit."""

BODY_BYTES = 2 * 1024 * 1024
BODY_SIZE = f"{BODY_BYTES >> 20} MiB"
NESTING = 32
STEPS = 1000
TODOS = 1000  # of one session
AGENT_TODOS = 10_000  # of all of an agent's sessions
OPEN_QUESTIONS = 20
OPTIONS = 20
# What is kept of a terminal's question, of an option or a command that it asks about, and of the person's prompt.
DIALOG_CHARACTERS = 4000
LABEL_CHARACTERS = 200
PROMPT_CHARACTERS = 2000
PLAN_FILES = 20_000
PAGE_ITEMS = 200
# A plan's diff. Past these, files are left out or are listed with no patch, and the diff says so.
CHANGED_FILES = 100_000
PATCH_BYTES = 1024 * 1024
PLAN_PATCH_BYTES = 100 * 1024 * 1024
# The hook keeps no copy of a larger file, so its changes have no patch and no line counts.
SNAPSHOT_FILE_BYTES = 4 * 1024 * 1024
SNAPSHOT_PLANS = 200
GIT_SECONDS = 8
# How long the completion of a step or a plan waits for the hook's report of an earlier call.
SETTLING_SECONDS = 5
# Ids and sessions are indexed, and a PostgreSQL index entry holds about 2,700 bytes.
ID_CHARACTERS = 256
PATH_CHARACTERS = 4096
# Every read is matched against each glob in a scope.
SCOPE_CHARACTERS = 16_384

# The coding agents give up on an MCP call after 60 seconds.
WAIT_SECONDS = 50
# The longest that the hook waits for a person.
HOOK_WAIT_SECONDS = 12 * 3600
DATABASE_WAIT_SECONDS = 5

STALLED_AFTER_SECONDS = 15 * 60
# Calls that change nothing refresh "last heard from" only this often, so that they stay reads.
HEARD_FROM_PRECISION_SECONDS = 60
