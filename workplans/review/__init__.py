"""What a reviewer sees at a glance, as plain data: changes, dependencies and files."""
