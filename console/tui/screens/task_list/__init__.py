"""The screen for a folder of tasks."""
