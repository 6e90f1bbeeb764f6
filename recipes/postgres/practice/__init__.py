"""Slow queries to fix, made from a seed and checked on a private server."""
