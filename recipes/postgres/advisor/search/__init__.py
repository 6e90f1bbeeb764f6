"""Choosing the best set of indexes within the time limit."""
