"""Screens that show one file: a plan, a profile, an image or text."""
