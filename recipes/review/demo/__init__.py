"""Editing a copy of some results to show how the score moves."""
