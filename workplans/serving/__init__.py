"""The event loop's side of the server: routing, waits, streams and MCP."""
