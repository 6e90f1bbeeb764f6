"""EXPLAIN plans."""
