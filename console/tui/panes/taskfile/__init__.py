"""The panes for a task file's questions."""
