"""Looking after a whole store."""
