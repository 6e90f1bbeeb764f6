"""Parsing and writing SQL. Nothing here needs a server."""
