"""Starting Postgres, connecting to it, and changing its schema and indexes."""
