"""The flame graph investigation."""
