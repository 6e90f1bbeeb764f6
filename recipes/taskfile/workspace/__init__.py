"""A task's workspace: its inputs, its files, and what the console keeps about it elsewhere."""
