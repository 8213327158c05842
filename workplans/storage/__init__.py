"""Looking after the database as a whole: migrations, backups, and the move to PostgreSQL."""
