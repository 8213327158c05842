"""Writing the record: who acted, and what they did."""
