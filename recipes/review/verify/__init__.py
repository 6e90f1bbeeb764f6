"""Checking that the evidence in a workspace is consistent."""
