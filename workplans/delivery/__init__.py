"""What really happened after approval: completed steps, check runs, changed files, and the report."""
