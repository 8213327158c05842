"""Markdown plans and other text from agents: read for steps and files, and shown safely."""
