"""Which commands check a plan, and what their runs show."""
