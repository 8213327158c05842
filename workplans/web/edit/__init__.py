"""The page on which a reviewer edits a plan."""
