"""Parsers for EXPLAIN's output formats."""
