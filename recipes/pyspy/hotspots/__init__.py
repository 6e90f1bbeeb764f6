"""Picking the three hotspots and writing them into the report."""
