"""Puts values and causes into words."""
