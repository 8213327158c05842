"""Reads a script as bash would, without running it.

The reader is one object, built up a file at a time from the smallest unit to the largest:
cursor, expansions, words, redirects, commands, sequences, script.
"""
