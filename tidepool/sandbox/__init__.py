"""`tidepool try`: the operating system's sandbox, set up so that nothing a command does will last."""
