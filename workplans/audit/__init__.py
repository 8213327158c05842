"""Reading the record: exporting it, and checking that it is intact."""
