"""What an admin can set for an agent. Each is a field of Agent, and the command, the pages and admin offer them all."""

HELP = {
    "strict": "Held whenever it has no executing plan, and refused unplanned files.",
    "relay": "May pass on a decision that a person gave in chat. You have only its word for that.",
    "plan_after": "With no plan, it may change this many files for each prompt. Give 0 for no limit.",
}
# These take a number, up to the one given. The rest are on or off.
NUMBERS = {"plan_after": 1000}
