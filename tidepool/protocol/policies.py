"""What an admin can set for an agent. Each is a field of Agent, and the command, the pages and admin offer them all."""

HELP = {
    "strict": "Held whenever it has no executing plan, and refused unplanned files.",
    "relay": "May pass on a decision that a person gave in chat.",
}
