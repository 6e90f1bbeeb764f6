"""EXPLAIN plans: reading them, and saying where the time went."""
