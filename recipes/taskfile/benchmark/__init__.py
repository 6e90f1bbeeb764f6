"""A benchmark at a time: its list of tasks, best scores, and attempts side by side."""
