"""Protected paths: a project's rules, what they cover, and whose yes they need."""
