"""What hooks report from inside a coding agent, and what they are told in return."""
