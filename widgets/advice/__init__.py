"""Index advice."""
