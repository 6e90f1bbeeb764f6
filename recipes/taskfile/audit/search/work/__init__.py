"""Making work to give the grader."""
