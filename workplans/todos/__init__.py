"""Each agent's todo list."""
