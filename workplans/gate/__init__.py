"""Deciding whether an agent's tool call may run."""
