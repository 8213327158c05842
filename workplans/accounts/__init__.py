"""People, agents and projects, with their tokens and rights."""
