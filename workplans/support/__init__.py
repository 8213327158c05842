"""Plumbing that every other package uses: errors, arguments, paths, text, logs, transactions and locks."""
