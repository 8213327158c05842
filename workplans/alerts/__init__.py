"""Messages to chat, e-mail and webhooks."""
