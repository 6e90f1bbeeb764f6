"""Typing and running SQL."""
