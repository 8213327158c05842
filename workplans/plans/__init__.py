"""A plan's life, from `plan_enter` to a person's decisions, and what the agent is told about it."""
