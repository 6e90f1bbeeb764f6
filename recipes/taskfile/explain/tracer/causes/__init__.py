"""Finds why a value is short."""
