"""Textual widgets: each draws a value it is given and posts messages."""
