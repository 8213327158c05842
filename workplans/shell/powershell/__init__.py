"""Reads PowerShell into the same effects as bash. Only a command that needs it imports this package."""
