"""What can be read from the grader's code without running it."""
