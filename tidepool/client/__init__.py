"""How the client-side commands reach the server. It speaks HTTP only, and never imports Django."""
