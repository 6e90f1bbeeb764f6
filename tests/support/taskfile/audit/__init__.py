"""Graders with planted flaws, and sound ones."""
