"""Checks that the evidence is consistent, beyond what the grader looks at."""
