"""Runs a rewritten grader and records what it does."""
