"""What the hook, the command and the server must agree on. Standard library only, and quick to import."""
