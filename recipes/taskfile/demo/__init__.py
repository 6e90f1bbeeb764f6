"""The demo of any task file: a tour, things to break, and the audit's findings to play."""
