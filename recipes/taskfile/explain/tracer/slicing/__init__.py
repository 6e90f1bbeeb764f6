"""Follows a recorded value back to what it depends on."""
