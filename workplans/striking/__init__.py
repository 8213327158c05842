"""Striking a secret out of everything that is stored, on the record."""
