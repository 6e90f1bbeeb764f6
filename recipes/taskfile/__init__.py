"""A recipe made from any task file."""
