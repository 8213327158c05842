"""The REST API, and the registry of tools that MCP serves too."""
