"""The screens for a task file."""
