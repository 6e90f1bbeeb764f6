"""Screens that show one file: a plan, a profile, a picture or text."""
