"""The Postgres recipe's own screens."""
