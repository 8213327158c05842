"""Setting a coding agent up to work with Tidepool, taking that away again, and checking it."""
