"""Running the grader in this process, and observing what it looks for."""
