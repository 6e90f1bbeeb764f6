"""Parsers for the profile formats."""
